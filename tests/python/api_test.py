"""The package gives the command line's answers, and Python's kinds of failure."""

import contextlib
import io
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import podfit

CLUSTER = "data/clusters/half-occupied.json"
MIXED = "data/clusters/mixed.json"
JOB = "data/jobs/deepseek-v3.json"
STATED = "data/jobs/stated.json"
PROBLEM = "data/problems/services.json"
MIXTRAL = {"model": "Mixtral-8x22B", "global_batch": 512, "seq_len": 4096}


def load(path):
    return json.loads(Path(path).read_text())


def repeatable(details):
    return {key: value for key, value in details.items() if not key.endswith("_ms")}


def command(*words):
    line = [os.environ["PODFIT"], *map(str, words), "--format", "json"]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def saved(self, name, document, encoding="utf-8"):
        (self.folder / name).write_text(json.dumps(document), encoding)
        return self.folder / name


class SameAsTheCommand(Case):
    def assert_same(self, result, *words):
        self.assertEqual(repeatable(result.details), repeatable(command(*words)))
        self.assertEqual(result.cost, result.details["cost"])

    def test_place_from_megatrons_arguments(self):
        path = self.folder / "args.txt"
        path.write_text("--seq-length 4096 --micro-batch-size 1 --expert-model-parallel-size 8")
        job = podfit.Job(megatron_args=path, model="Mixtral-8x7B", ranks=64, pp=4, mtp=True)
        flags = ("--model", "Mixtral-8x7B", "--ranks", 64, "--pp", 4, "--mtp")
        line = ("place", "--cluster", CLUSTER, "--megatron-args", path, *flags)
        self.assert_same(podfit.place(CLUSTER, job), *line)

    def test_place_from_paths_dicts_and_objects(self):
        line = ("place", "--cluster", CLUSTER, "--job", JOB, "--effort", "fast", "--seed", 3)
        for cluster, job in (
            (CLUSTER, Path(JOB)),
            (load(CLUSTER), load(JOB)),
            (podfit.Cluster.parse(Path(CLUSTER).read_text()), podfit.Job(**load(JOB))),
        ):
            placed = podfit.place(cluster, job, effort="fast", seed=3)
            self.assert_same(placed, *line)
            self.assertEqual(placed.nodes, placed.details["nodes"])

    def test_place_under_rules_and_for_time(self):
        line = ("place", "--cluster", MIXED, "--job", STATED)
        rules = {"pins": {0: "a02"}, "nodes": "a[01-08],b[01-04]"}
        flags = ("--pin", "0=a02", "--nodes", rules["nodes"])
        self.assert_same(podfit.place(MIXED, STATED, rules=rules), *line, *flags)
        timed = podfit.place(MIXED, STATED, objective="time", hardware="superpod")
        self.assert_same(timed, *line, "--objective", "time", "--hardware", "superpod")

    def test_evaluate_and_repair(self):
        placed = podfit.place(CLUSTER, STATED)
        file = self.saved("placement.json", placed.details, "utf-16")
        inputs = ("--cluster", CLUSTER, "--job", STATED, "--placement", file)
        for form in (placed, placed.nodes, placed.details, file):
            self.assert_same(podfit.evaluate(CLUSTER, STATED, form), "evaluate", *inputs)
        repaired = podfit.repair(CLUSTER, STATED, placed, placed.nodes[0], max_moves=2)
        self.assert_same(repaired, "repair", *inputs, "--failed", placed.nodes[0], "--max-moves", 2)

    def test_solve(self):
        problem = load(PROBLEM)
        for form in (PROBLEM, problem, podfit.Problem(problem)):
            self.assert_same(podfit.solve(form), "solve", PROBLEM)

    def test_place_jointly(self):
        jointly = podfit.place_jointly(CLUSTER, [STATED, JOB], effort="fast")
        jobs = ("--job", STATED, "--job", JOB)
        expected = command("place", "--cluster", CLUSTER, *jobs, "--effort", "fast")
        self.assertEqual(jointly.details["cost"], expected["cost"])
        self.assertEqual(
            [(each.cost, each.nodes) for each in jointly.placements],
            [(each["cost"], each["nodes"]) for each in expected["jobs"]],
        )

    def test_other_formats_and_their_state(self):
        nodes, pods = "data/clusters/kubernetes-nodes.json", "data/clusters/kubernetes-pods.json"
        free = command("inspect", "--cluster", nodes, "--state", pods)["free_devices"]
        with contextlib.redirect_stderr(io.StringIO()):
            for source, state in ((nodes, pods), (load(nodes), pods), (nodes, load(pods))):
                self.assertEqual(podfit.Cluster(source, state=state).free_devices, free)

    def test_the_module_becomes_the_program(self):
        package = shutil.copytree(Path(podfit.__file__).parent, self.folder / "podfit")
        (package / "bin").mkdir()
        (package / "bin/podfit").symlink_to(os.environ["PODFIT"])
        line = [sys.executable, "-m", "podfit", "--version"]
        output = subprocess.check_output(line, cwd=self.folder, text=True)
        self.assertEqual(output, f"podfit {podfit.build_info()['version']}\n")


class Batches(Case):
    def test_members_get_what_they_get_alone(self):
        placed = podfit.place(MIXED, STATED)
        answers = podfit.run(
            [
                podfit.PlaceRequest(MIXED, STATED),
                podfit.PlaceRequest(MIXED, JOB),
                podfit.PlaceRequest(MIXED, "absent.json"),
                podfit.PlaceRequest(MIXED, 7),
                podfit.SolveRequest(PROBLEM),
                podfit.PlaceRequest(MIXED, STATED, objective="time"),
            ]
        )
        self.assertEqual(answers[0].nodes, placed.nodes)
        errors = [podfit.NoFitError, podfit.InputError, podfit.InputError]
        self.assertEqual([type(each) for each in answers[1:4]], errors)
        self.assertEqual(answers[4].assignment, podfit.solve(PROBLEM).assignment)
        self.assertEqual(answers[5].nodes, podfit.place(MIXED, STATED, objective="time").nodes)
        self.assertEqual(podfit.run([]), [])

    def test_scores_are_evaluations(self):
        placed = podfit.place(MIXED, STATED)
        scores = podfit.score(MIXED, STATED, [placed.nodes[::-1], ["a01"], [1], placed])
        self.assertEqual(scores[0].cost, podfit.evaluate(MIXED, STATED, placed.nodes[::-1]).cost)
        self.assertEqual([type(each) for each in scores[1:3]], [podfit.InputError] * 2)
        self.assertEqual(scores[3].cost, placed.cost)
        [broken] = podfit.score(MIXED, STATED, [placed], rules={"max_pods": 1})
        self.assertIsInstance(broken, podfit.NoFitError)


class Objects(Case):
    def test_a_lease_holds_devices_until_its_block_ends(self):
        cluster = podfit.Cluster(MIXED)
        before, free = cluster.to_dict(), cluster.free_devices
        placed = podfit.place(cluster, STATED)
        with cluster.occupy(placed):
            self.assertEqual(cluster.free_devices, free - 64)
            self.assertEqual(placed.details["cost"], placed.cost)
            self.assertRaises(podfit.NoFitError, podfit.place, cluster, STATED)
        self.assertEqual(cluster.to_dict(), before)
        cluster.set_free("a02", [5, 1])
        cluster.set_free("a05", 3)
        cluster.take_out_of_service("a01")
        self.assertEqual(cluster.free_devices, free + 2 + 3 - 8)

    def test_a_warm_start_is_kept_unless_it_is_beaten(self):
        first, second, *rest = podfit.place(CLUSTER, JOB, effort="fast").nodes
        start = [second, first, *rest]  # They share a Pod, so it costs the same.
        self.assertEqual(podfit.place(CLUSTER, JOB, effort="fast", start=start).nodes, start)
        best = podfit.solve(PROBLEM)
        self.assertEqual(podfit.solve(PROBLEM, seed=5, start=best).assignment, best.assignment)
        self.assertEqual(podfit.Problem(PROBLEM).cost(best.assignment), best.cost)

    def test_a_model_is_a_file_a_folder_or_a_dict(self):
        config = {"model_type": "llama", "hidden_size": 256, "intermediate_size": 512}
        config |= {"num_hidden_layers": 4, "num_attention_heads": 4, "vocab_size": 1000}
        config |= {"swiglu_limit": float("inf")}
        file = self.saved("config.json", config)
        keys = {"ranks": 32, "global_batch": 64, "seq_len": 128, "parallel": {"pp": 2}}
        expected = podfit.place(MIXED, self.saved("job.json", {"model": "config.json", **keys}))
        for model in (file, str(file), str(self.folder), config):
            self.assertEqual(podfit.place(MIXED, {"model": model, **keys}).cost, expected.cost)

    def test_results_and_errors_can_be_pickled(self):
        jointly = podfit.place_jointly(CLUSTER, [STATED, (STATED, {"keep": "ep"})], effort="fast")
        copy = pickle.loads(pickle.dumps(jointly)).placements[1]
        self.assertEqual(copy.details["kinds"]["ep"]["groups_split"], 0)
        self.assertEqual(podfit.evaluate(CLUSTER, STATED, copy).cost, copy.cost)
        self.assertTrue(pickle.loads(pickle.dumps(podfit.RuleError("no", True))).is_proven)
        self.assertRaises(TypeError, pickle.dumps, podfit.Job(STATED))

    def test_failures_are_ordinary_exceptions(self):
        cluster = podfit.Cluster(MIXED)
        for words, call in {
            "did you mean 'effort'": lambda: podfit.place(MIXED, STATED, efort="fast"),
            "absent.json": lambda: podfit.evaluate(MIXED, STATED, "absent.json"),
            "null character": lambda: podfit.Cluster(MIXED + "\0"),
            "options: Out of range": lambda: podfit.place(MIXED, STATED, time_limit=float("nan")),
            "not a number": lambda: podfit.place(MIXED, STATED, timeout=float("nan")),
            "out of range": lambda: cluster.set_free("a01", 2**32),
            "'z9' is not a node": lambda: cluster.take_out_of_service("z9"),
            "threads": lambda: podfit.Solver(-1).solve(PROBLEM),
        }.items():
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                call()
        with self.assertRaises(podfit.RuleError) as caught:
            podfit.place(MIXED, STATED, rules={"max_pods": 1})
        self.assertTrue(caught.exception.is_proven)
        if podfit.build_info()["cuda"] is None:
            self.assertRaises(podfit.DeviceError, podfit.solve, PROBLEM, backend="cuda")

    def test_the_manual_runs(self):
        examples = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec("\n".join(examples), {})
        self.assertEqual(len(output.getvalue().splitlines()), 2)
        self.assertFalse({"numpy", "scipy", "torch"} & sys.modules.keys())


class Remembering(unittest.TestCase):
    def setUp(self):
        self.file = {"devices_per_node": 4, "pods": [{"name": "p", "nodes": "n[1-3]"}]}
        self.job = {"ranks": 2, "ranks_per_node": 2, "traffic": []}

    def test_a_lease_takes_the_placements_own_devices(self):
        cluster = podfit.Cluster(self.file)
        second = podfit.place_jointly(cluster, [self.job, self.job]).placements[1]
        cluster.occupy(pickle.loads(pickle.dumps(second)))
        self.assertEqual(cluster.to_dict()["pods"][0]["free_devices"], {"n1": [0, 1]})

    def test_a_repair_of_a_repair_avoids_both_failures(self):
        once = podfit.repair(self.file, self.job, ["n1"], "n1")
        twice = podfit.repair(self.file, self.job, once, once.nodes[0])
        self.assertEqual(twice.nodes, ["n3"])
        with self.assertWarnsRegex(UserWarning, "on no failed node"):
            podfit.repair(self.file, self.job, twice.details, "n1")

    def test_a_tolerated_taint_does_not_pass_for_a_failure(self):
        node = {
            "metadata": {"name": "n1", "labels": {"topology.gke.io/rack": "r"}},
            "spec": {"taints": [{"key": "team", "effect": "NoSchedule"}]},
            "status": {"allocatable": {"nvidia.com/gpu": "4"}},
        }
        nodes, pods = {"items": [node]}, {"items": []}
        placed = podfit.place(podfit.Cluster(nodes, state=pods, tolerate="team"), self.job)
        with self.assertWarnsRegex(UserWarning, "the taint 'team'"):
            strict = podfit.Cluster(nodes, state=pods)
        with self.assertRaisesRegex(podfit.InputError, "option 'tolerate'"):
            podfit.repair(strict, self.job, placed)


class Meshes(Case):
    def test_axes_are_megatrons_groups(self):
        for order in ("tp-cp-ep-dp-pp", "tp-cp-ep-pp-dp"):
            sizes = {"tp": 2, "cp": 1, "pp": 4, "ep": 2, "etp": 1, "order": order}
            job = {**MIXTRAL, "ranks": 64, "parallel": sizes}
            groups = command("traffic", "--job", self.saved("job.json", job), "--groups")["groups"]
            placed = podfit.place(CLUSTER, job, effort="fast")
            for experts in (False, True):
                stride = 1
                for name, size in reversed(placed.mesh_shape(experts=experts).items()):
                    self.assertEqual(groups[name][0], list(range(0, size * stride, stride)), name)
                    stride *= size
                self.assertEqual(stride, 64)

    def test_running_processes_play_the_ranks_of_their_nodes(self):
        placed = podfit.place(MIXED, STATED)
        hosts = sorted(placed.hosts, reverse=True)
        processes = placed.process_ranks(hosts)
        self.assertEqual(sorted(processes), list(range(64)))
        self.assertEqual([hosts[process] for process in processes], placed.hosts)
        with self.assertRaisesRegex(ValueError, "'elsewhere' runs 1 "):
            placed.process_ranks(["elsewhere", *hosts[1:]])
        self.assertRaisesRegex(ValueError, "give a shape", placed.mesh_shape)
        self.assertRaisesRegex(ValueError, "64 ranks", placed.rank_tensor, (8, 4))


class Mistakes(unittest.TestCase):
    def test_a_bad_member_fails_alone(self):
        placed, timed, laid_out = podfit.run(
            [
                podfit.PlaceRequest(MIXED, STATED),
                podfit.PlaceRequest(MIXED, STATED, timeout="5s"),
                podfit.PlaceRequest(MIXED, {**MIXTRAL, "ranks": 64, "parallel": {"pp": 7}}),
            ]
        )
        scored, misnamed = podfit.score(MIXED, STATED, [placed, ["\ud800"]])
        self.assertEqual(scored.cost, placed.cost)
        for error in (timed, laid_out, misnamed):
            self.assertIsInstance(error, podfit.InputError)
        self.assertIn("timeout: '5s'", str(timed))

    def test_an_argument_of_the_wrong_shape_is_explained(self):
        placed = podfit.place(MIXED, STATED)
        with self.assertRaisesRegex(podfit.InputError, "a list of names"):
            podfit.repair(MIXED, STATED, placed, failed="n[01-02]")
        for job in (STATED, load(STATED), podfit.Job(STATED)):
            self.assertRaisesRegex(TypeError, "a list of jobs", podfit.place_jointly, MIXED, job)
        self.assertRaisesRegex(TypeError, "PlaceRequest", podfit.run, [(MIXED, STATED)])


if __name__ == "__main__":
    unittest.main()
