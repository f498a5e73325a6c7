"""The service answers as the command line does."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from service import (
    LARGE,
    PODFIT,
    ROOT,
    SMALL,
    Service,
    command_line,
    data,
    message,
    receive,
    repeatable,
)

PROBLEM = data("problems/services.json")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
TOO_MANY_RANKS = {"ranks": 4096, "traffic": []}


def code_blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


class Answers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.service = Service().__enter__()
        cls.addClassCleanup(cls.service.__exit__)

    def result(self, route, body):
        status, answer = self.service.post(route, body)
        self.assertEqual(status, 200, answer)
        return repeatable(answer)

    def error(self, route, body, status, code):
        given, answer = self.service.post(route, body)
        self.assertEqual((given, answer.get("error", {}).get("code")), (status, code), answer)
        return answer["error"]

    def assert_same(self, route, body, *flags, **files):
        expected = repeatable(command_line(route, *flags, **files))
        self.assertEqual(self.result(route, body), expected)
        return expected

    def test_place(self):
        self.assert_same("place", LARGE, **LARGE)
        for options, flags in [
            ({"effort": "best", "seed": 3}, "--effort best --seed 3"),
            ({"policy": "kueue", "hardware": "nvl72"}, "--policy kueue --hardware nvl72"),
            ({"objective": "time"}, "--objective time"),
            ({"rules": {"keep": ["ep"], "max_pods": 4}}, "--keep ep --max-pods 4"),
        ]:
            with self.subTest(flags):
                self.assert_same("place", {**SMALL, "options": options}, *flags.split(), **SMALL)

    def test_a_warm_start_is_kept_unless_it_is_beaten(self):
        start = self.result("place", {**LARGE, "options": {"seed": 1}})
        again = self.result("place", {**LARGE, "start": start, "options": {"rounds": 0}})
        self.assertEqual(again["nodes"], start["nodes"])

    def test_a_cluster_may_be_any_file_as_text(self):
        files = {
            "cluster": data("clusters/topology.conf"),
            "state": data("clusters/sinfo.txt"),
            "job": {"ranks": 16, "traffic": []},
        }
        self.assert_same("place", files, **files)

    def test_doubts_about_the_cluster_reach_the_client(self):
        body = {"cluster": data("clusters/sinfo.txt"), "job": {"ranks": 8, "traffic": []}}
        self.assertIn(
            "each node is a Pod", " ".join(self.service.post("place", body)[1]["warnings"])
        )

    def test_cluster_options_change_a_native_cluster(self):
        node = self.result("place", SMALL)["nodes"][0]
        body = {**SMALL, "cluster_options": {"exclude": node}}
        self.assertNotIn(node, self.assert_same("place", body, "--exclude", node, **SMALL)["nodes"])

    def test_evaluate_and_repair(self):
        files = {**LARGE, "placement": self.result("place", LARGE)}
        self.assert_same("evaluate", files, **files)
        node = files["placement"]["nodes"][5]
        body = {**files, "failed": node, "max_moves": 2}
        self.assert_same("repair", body, "--failed", node, "--max-moves", "2", **files)
        self.assertIn("no failed node", self.service.post("repair", files)[1]["warnings"][0])
        self.error(
            "evaluate", {**files, "options": {"rules": {"max_pods": 1}}}, 409, "rule_refused"
        )

    def test_solve(self):
        for problem in [PROBLEM, "2\n0 3\n1 0\n0 5\n7 0\n"]:
            self.assert_same("solve", {"problem": problem}, problem=problem)

    def test_place_jointly(self):
        cluster, jobs = LARGE["cluster"], [SMALL["job"], {**SMALL["job"], "ranks": 128}]
        expected = repeatable(command_line("place", cluster=cluster, job=jobs))
        for job in expected["jobs"]:
            del job["job"]  # its file's name
        body = {"cluster": cluster, "tenants": [{"job": job} for job in jobs]}
        self.assertEqual(self.result("place-jointly", body), expected)

    def test_a_request_of_a_batch_fails_alone(self):
        requests = [
            {"place": {"job": SMALL["job"]}},
            {"place": {"job": TOO_MANY_RANKS}},
            {"solve": {"problem": PROBLEM}},
            {"plaec": {}},
            {"place": LARGE},
        ]
        answers = self.result("batch", {"cluster": SMALL["cluster"], "requests": requests})[
            "answers"
        ]
        self.assertEqual([answer["status"] for answer in answers], [200, 409, 200, 422, 200])
        self.assertEqual(repeatable(answers[0]["result"]), self.result("place", SMALL))
        self.assertEqual(repeatable(answers[4]["result"]), self.result("place", LARGE))
        self.assertIn("did you mean 'place'", answers[3]["error"]["message"])

    def test_concurrent_requests_get_their_own_answers(self):
        bodies = [{**LARGE, "options": {"seed": seed, "effort": "fast"}} for seed in range(12)]
        alone = [self.result("place", body) for body in bodies]
        with ThreadPoolExecutor(len(bodies)) as pool:
            self.assertEqual(list(pool.map(lambda b: self.result("place", b), bodies)), alone)

    def test_errors_have_a_code_and_name_the_place(self):
        self.error("place", b'{"cluster": \xff', 400, "malformed")
        self.error("place", b"", 400, "malformed")
        self.error("plaec", {}, 404, "not_found")
        self.error("place", {**SMALL, "job": TOO_MANY_RANKS}, 409, "no_fit")
        wrong = self.error("place", {**SMALL, "options": {"effort": "bset"}}, 422, "invalid_input")
        self.assertIn("options.effort", wrong["message"])
        body = {**LARGE, "options": {"rules": {"max_pods": 1}}}
        self.assertIs(self.error("place", body, 409, "rule_refused")["proven"], True)
        self.assertEqual(self.service.get("/v1/place")[0], 405)

    def test_no_request_opens_a_file(self):
        path = str(ROOT / "data/clusters/topology.conf")
        for change, cause in [
            ({"cluster": path}, "no known format"),
            ({"cluster": f"Include {path}\n"}, "nclude"),
            ({"cluster_options": {"state": path}}, "unknown key"),
            ({"job": {**LARGE["job"], "model": str(ROOT / "data")}}, "no preset"),
            ({"options": {"hardware": path}}, "unknown value"),
        ]:
            with self.subTest(change):
                refusal = self.error("place", SMALL | change, 422, "invalid_input")
                self.assertIn(cause, refusal["message"])

    def test_one_connection_serves_chunked_and_pipelined_requests(self):
        body = json.dumps({"problem": PROBLEM}).encode()
        chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:9], body[9:], b""))
        head = b"POST /v1/solve HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n"
        with self.service.send(head + b"Expect: 100-continue\r\n\r\n") as connection:
            self.assertIn(b"100 Continue", connection.recv(100))
            connection.sendall(chunks)
            self.assertEqual(receive(connection)[0], 200)
            last = message("/v1/place", b"[", "Connection: close\r\n")
            connection.sendall(message("/v1/solve", body) + last)
            with connection.makefile("rb") as stream:
                self.assertEqual(re.findall(rb"HTTP/1.1 (\d+)", stream.read()), [b"200", b"400"])

    def test_every_example_of_the_openapi_file_is_answered(self):
        paths = json.loads(self.service.get("/openapi.json")[1])["paths"]
        self.assertEqual(len(paths), 12)
        for path, methods in paths.items():
            if path.startswith("/v1/leases"):  # leases_test.py follows these in their order
                continue
            if "post" in methods:
                example = methods["post"]["requestBody"]["content"]["application/json"]["example"]
                self.result(path.removeprefix("/v1/"), example)
            else:
                self.assertEqual(self.service.get(path)[0], 200)

    def test_the_options_of_the_service_page(self):
        options, cluster_options = map(json.loads, code_blocks("serve.md", "json"))
        body = {**LARGE, "cluster_options": cluster_options, "options": options}
        self.assertEqual(self.result("place", body)["nodes"][0], options["rules"]["pins"]["0"])

    @unittest.skipUnless(shutil.which("curl"), "needs curl")
    def test_the_examples_of_the_service_page(self):
        examples = [block for block in code_blocks("serve.md", "sh") if "curl" in block]
        self.assertEqual(len(examples), 3)
        environment = {"PATH": os.environ["PATH"], "URL": self.service.url}
        placed, batch, leased = (
            json.loads(subprocess.check_output(example, shell=True, cwd=ROOT, env=environment))
            for example in examples
        )
        self.assertEqual(placed["cost"], 0)
        self.assertEqual([answer["status"] for answer in batch["answers"]], [200, 200, 409])
        self.assertEqual((len(leased["nodes"]), leased["lease"]["expires_in"]), (2, 60))


class WithoutTheGpu(unittest.TestCase):
    """A GPU that `auto` wants and lacks gets one warning."""

    WARNING = "podfit: warning: the CPU took over from the GPU: "

    def test_the_service(self):
        body = {**SMALL, "options": {"effort": "max", "rounds": 1, "starts": 4}}
        with tempfile.TemporaryFile("w+") as log:
            with Service(environment=NO_GPU, log=log) as service:
                service.post("place", SMALL)
                answers = [service.post("place", body)[1] for _ in range(2)]
            log.seek(0)
            self.assertEqual(log.read(), f"{self.WARNING}{answers[0]['backend_reason']}\n")

    def test_repair_and_replay(self):
        pods = [{"name": name, "nodes": f"{name}[1-2]"} for name in "ab"]
        files = {
            "cluster.json": json.dumps({"devices_per_node": 8, "pods": pods}),
            "job.json": json.dumps({"ranks": 16, "traffic": []}),
            "old.json": json.dumps({"nodes": ["a1", "a2"]}),
            "trace.csv": "submit,runtime,devices\n0,10,24\n20,10,32\n",
        }
        commands = ["repair --job job.json --placement old.json --failed a1", "replay trace.csv"]
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text)
            for command, (effort, warnings) in product(commands, [("fast", 0), ("max", 1)]):
                ended = subprocess.run(
                    [PODFIT, *command.split(), "--cluster", "cluster.json", "--effort", effort],
                    cwd=folder,
                    env=os.environ | NO_GPU,
                    capture_output=True,
                    text=True,
                    check=False,
                )
                outcome = (ended.returncode, ended.stderr.count(self.WARNING))
                self.assertEqual(outcome, (0, warnings), (command, ended.stderr))


if __name__ == "__main__":
    unittest.main()
