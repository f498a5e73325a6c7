"""The short run: each way in which a submission can go."""

import re
import signal
from pathlib import Path

from slurm_rig import PODFIT, SlurmTest, pairs, until

ROOT = Path(__file__).resolve().parents[3]
SLEEPER = '#!/bin/sh\n{}\necho "$PODFIT_NODES" > nodes\nexec sleep 600\n'


class Submit(SlurmTest):
    def start(self, job, *options, sbatch=(), directive="", **env):
        script = self.write("train.sh", SLEEPER.format(directive))
        return self.submit(
            f"--job={self.write('job.json', job)}", *options, "--", *sbatch, script, **env
        )

    def waiting(self, process):
        return re.fullmatch(r"podfit: submitted job (\d+)\n", process.stderr.readline())[1]

    def test_ranks_start_in_order_and_names_stay_text(self):
        name, arguments = "a b'$(touch x).sh", ["$(touch x)", "it's", "", "--help", "--"]
        script = """#!/bin/sh -e
#SBATCH --time=7
printf '%s\\n' "$@" > arguments
sh "$PODFIT_LAUNCH" sh -c 'echo $RANK $SLURMD_NODENAME $MASTER_ADDR' > ranks
"""
        job = self.write("job.json", pairs(4, task_size=4))
        self.occupy("n[01-02,04-05]")
        process = self.submit("--job", job, "--follow", "--", self.write(name, script), *arguments)
        [answer] = self.answers(process)
        nodes = answer["nodes"]
        self.assertEqual((answer["cost"], len(set(nodes))), (0, 2))
        expected = [f"{rank} {nodes[rank // 4]} {nodes[0]}" for rank in range(16)]
        self.assertCountEqual(self.read("ranks").splitlines(), expected)
        self.assertEqual(self.read("arguments").splitlines(), arguments)
        self.assertEqual(self.field(answer["job_id"], "Name"), name)
        self.assertEqual(self.field(answer["job_id"], "TimeLimit"), "7:00")
        self.assertEqual([*self.folder.glob("x"), *self.folder.glob("tmp/*")], [])

    def test_a_script_written_for_one_task_a_node_starts_every_rank(self):
        job = self.write("job.json", pairs(2))
        for option in ("--cpus-per-task=1", "--cpus-per-task=8", "--gpus-per-task=8"):
            lines = "#!/bin/sh\n#SBATCH --ntasks-per-node=1\n"
            lines += "sh \"$PODFIT_LAUNCH\" sh -c 'echo $RANK' > ranks\n"
            script = self.write("one.sh", lines)
            self.answers(self.submit("--job", job, "--follow", "--", option, script))
            self.assertCountEqual(map(int, self.read("ranks").split()), range(16))

    def test_a_script_that_ignores_the_order_gets_a_warning(self):
        job, script = self.write("job.json", pairs(2)), self.write("own.sh", "#!/bin/sh\ntrue\n")
        self.answers(self.submit("--job", job, "--follow", "--", script), 0, "PODFIT_LAUNCH")

    def test_the_wrapper_leaves_no_straggler_for_slurm_to_wait_for(self):
        lister = """#!/usr/bin/env python3
import contextlib, os
for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
    with contextlib.suppress(ProcessLookupError):
        if os.getpgid(pid) == os.getpgrp():
            print(pid == os.getpid())
"""
        job, script = self.write("job.json", pairs(2)), self.write("list.py", lister)
        self.answers(self.submit("--job", job, "--follow", "--", "--output=out", script))
        self.assertEqual(self.read("out"), "True\n")

    def test_clashes_are_found_wherever_they_stand(self):
        for options in (["--nodel=n01"], ["-H"], ["-N3"], ["-n1"], ["--requeue"], ["--gres=gpu:4"]):
            self.answers(self.start(pairs(2), sbatch=options), 2, "sbatch's")
        self.answers(self.start(pairs(2), directive="#SBATCH -t 5 --begin now"), 2, "--begin")
        self.answers(self.start(pairs(2), SBATCH_ARRAY_INX="1-2"), 2, "--array")
        self.answers(self.start(pairs(2), sbatch=["--partition=none"]), 2, "partition")
        self.answers(self.start(pairs(2), sbatch=["--nonsense"]), 2, "--nonsense")
        self.answers(self.start(pairs(4), sbatch=["--partition=last"]), 3, "empty cluster")
        self.assertEqual(self.queue(), [])

    def test_constraints_and_exclusions_hold(self):
        options = ["-xn04", "--ntasks-per-node=8", "--gpus-per-node=8", "--quiet"]
        process = self.start(pairs(2), sbatch=options, directive="#SBATCH --constraint=pod1")
        [answer] = self.answers(process, says="will not be requeued")
        self.assertCountEqual(answer["nodes"], ["n05", "n06"])
        self.assertEqual(self.read("nodes").strip().split(","), answer["nodes"])
        self.assertEqual(self.field(answer["job_id"], "Requeue"), "0")

    def test_choices_among_partitions_and_features(self):
        process = self.start(
            pairs(2), sbatch=["--partition=last,all", "-C[pod0|pod1]", "-xn[01-02]"]
        )
        [answer] = self.answers(process)
        self.assertEqual({self.pod_of[node] for node in answer["nodes"]}, {"pod1"})
        process = self.start(pairs(2), sbatch=["--constraint=[pod0*1&pod2*1]"])
        [answer] = self.answers(process, says="cannot choose")
        until(lambda: self.field(answer["job_id"], "State") == "RUNNING")

    def test_each_end_of_a_wait(self):
        self.occupy("n[01-02,04-05,07,09]")
        self.answers(self.start(pairs(2), "--keep=ep", "--max-wait=0.5"), 3, "--keep")
        for number, status, state in [
            (signal.SIGINT, 130, "CANCELLED"),
            (signal.SIGHUP, 0, "PENDING"),
        ]:
            process = self.start(pairs(6))
            job = self.waiting(process)
            process.send_signal(number)
            self.answers(process, status)
            self.assertEqual(self.field(job, "State"), state)
        process = self.start(pairs(6))
        self.slurm("scancel", self.waiting(process))
        self.answers(process, 4, "CANCELLED")

    def test_a_handed_over_job_needs_none_of_its_files(self):
        tenant = self.occupy("n[01-08]")
        config = {
            "hidden_size": 512,
            "intermediate_size": 1024,
            "num_attention_heads": 8,
            "num_hidden_layers": 4,
            "vocab_size": 1000,
        }
        script = "#!/usr/bin/env python3\nimport os\nprint(os.environ['PODFIT_NODES'])\nexit(3)\n"
        files = [self.write("config.json", config), self.write("train.py", script)]
        job = ["--model=config.json", "--ranks=32", "--global-batch=32", "--seq-len=128"]
        process = self.submit(*job, "--max-wait=0", "--follow", "--", "--output=out", "train.py")
        self.assertIn('"queued"', process.stdout.readline())
        for name in files:
            (self.folder / name).unlink()
        self.slurm("scancel", tenant)
        [answer] = self.answers(process, 4, "FAILED")
        self.assertEqual(self.read("out").strip().split(","), answer["nodes"])

    def test_a_follower_moves_its_job_off_a_failed_node(self):
        process = self.start(pairs(2), "--follow")
        job = self.waiting(process)
        process.stdout.readline()
        failed = max(self.read("nodes").strip().split(","))
        self.slurm("scontrol", "update", f"NodeName={failed}", "State=DOWN", "Reason=test")
        self.addCleanup(self.slurm, "scontrol", "update", f"NodeName={failed}", "State=RESUME")
        until(lambda: (self.field(job, "RestartCnt"), self.field(job, "State")) == ("1", "RUNNING"))
        process.terminate()
        [answer] = self.answers(process, says="will not be requeued")
        self.assertNotIn(failed, answer["nodes"])
        self.assertEqual(self.field(job, "Requeue"), "0")

    def test_megatrons_arguments_and_a_hardware_file_travel_with_the_job(self):
        arguments = "--num-layers 4 --hidden-size 512 --num-attention-heads 8 --vocab-size 1000 "
        arguments += "--seq-length 128 --micro-batch-size 1 --global-batch-size 32"
        files = [self.write("args.sh", arguments), self.write("net.json", {"name": "it's mine"})]
        tenant = self.occupy("n[01-08]")
        script = self.write("train.sh", SLEEPER.format(""))
        job = ["--megatron-args=args.sh", "--ranks=32", "--hardware=net.json", "--objective=time"]
        process = self.submit(*job, "--", script)
        self.waiting(process)
        for name in files:
            self.write(name, "changed")
        self.slurm("scancel", tenant)
        [answer] = self.answers(process)
        self.assertEqual(self.read("nodes").strip().split(","), answer["nodes"])

    def test_the_recipe(self):
        page = (ROOT / "docs/recipes.md").read_text().split("\n### ")[0]
        commands = "".join(re.findall(r"^```sh\n(.*?)^```", page, flags=re.M | re.S))
        self.write("python", '#!/bin/sh\n[ "$RANK" != 63 ] || echo "$WORLD_SIZE $*" > last\n')
        (self.folder / "python").chmod(0o755)
        (self.folder / "podfit").symlink_to(PODFIT)
        until(self.is_idle)
        self.slurm("sh", "-ec", f'cd "$0"; PATH=$0:$PATH\n{commands}', self.folder)
        self.assertEqual(self.read("last"), "64 train.py\n")
