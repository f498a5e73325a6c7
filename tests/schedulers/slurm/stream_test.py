"""One seeded stream of model jobs, through `submit` and through sbatch alone."""

import json
import os
import random
import statistics
import subprocess
import time

from slurm_rig import PODFIT, SlurmTest, until

JOBS = 36
MEAN_SECONDS = float(os.environ.get("MEAN_SECONDS", "10"))
LOAD = float(os.environ.get("LOAD", "1"))
OPTIONS = os.environ.get("OPTIONS", "").split()  # for submit, such as --keep=ep
LAYOUTS = [
    ("Mixtral-8x7B", 2, {"pp": 2, "ep": 8}),
    ("Mixtral-8x7B", 4, {"pp": 4, "ep": 8}),
    ("Qwen3-30B-A3B", 4, {"pp": 2, "ep": 16}),
    ("Mixtral-8x22B", 8, {"tp": 2, "pp": 4, "ep": 8}),
    ("Qwen3-235B-A22B", 8, {"pp": 2, "ep": 32}),
    ("DeepSeek-V3", 16, {"pp": 4, "ep": 32}),
]
# Without podfit, ranks follow the order of the allocation.
SCRIPT = """#!/bin/sh
echo "$(date +%s.%N) ${PODFIT_NODES:-$SLURM_JOB_NODELIST}" > "$1"
exec sleep "$2"
"""


class Stream(SlurmTest):
    POD_SIZES = (9, 7, 7, 5, 4)

    def draw_jobs(self):
        """Jobs arrive at random, at a rate that asks for LOAD of the cluster."""
        draw = random.Random(int(os.environ.get("SEED", "0")))
        gap = (
            statistics.mean(nodes for _, nodes, _ in LAYOUTS)
            * MEAN_SECONDS
            / len(self.pod_of)
            / LOAD
        )
        for number in range(JOBS):
            model, nodes, parallel = draw.choice(LAYOUTS)
            job = {"model": model, "ranks": 8 * nodes, "parallel": parallel}
            file = self.write(f"{number}.json", job | {"global_batch": 512, "seq_len": 4096})
            yield file, nodes, draw.uniform(0.5, 1.5) * MEAN_SECONDS, draw.expovariate(1 / gap)

    def with_podfit(self, file, _nodes, words):
        return self.submit("--job", file, *OPTIONS, "--", *words)

    def keeping_experts(self, file, _nodes, words):
        return self.submit("--job", file, *OPTIONS, "--keep=ep", "--", *words)

    def alone(self, _file, nodes, words):
        shape = [f"--nodes={nodes}", "--ntasks-per-node=8", "--gres=gpu:8"]
        return subprocess.Popen(
            ["sbatch", "--quiet", *shape, *words], cwd=self.folder, env=self.env
        )

    def cost(self, file, hostlist):
        nodes = self.slurm("scontrol", "show", "hostnames", hostlist).split()
        placement = self.folder / self.write("placement.json", {"nodes": nodes})
        cluster = ["--cluster", self.home / "topology.conf", "--devices-per-node=8"]
        given = ["--job", self.folder / file, "--placement", placement, "--nodes", hostlist]
        return json.loads(self.slurm(PODFIT, "evaluate", *cluster, *given, "--format=json"))["cost"]

    def play(self, start):
        """The total cost, and the mean time from a command to the first line of its script."""
        script, started = self.write("job.sh", SCRIPT), []
        for file, nodes, seconds, gap in self.draw_jobs():
            log = f"{file}.{start.__name__}"
            words = ["--time=1", script, log, f"{seconds:.2f}"]
            started.append((file, log, time.time(), start(file, nodes, words)))
            time.sleep(gap)
        until(lambda: not self.queue(), seconds=300)
        cost, waits = 0, []
        for file, log, moment, process in started:
            self.assertEqual(process.wait(), 0)
            began, hostlist = self.read(log).split()
            waits.append(float(began) - moment)
            cost += self.cost(file, hostlist)
        print(f"\n{start.__name__}: cost {cost:,}, mean wait {statistics.mean(waits):.2f} s")
        return cost, statistics.mean(waits)

    def test_every_job_starts_and_keeping_experts_halves_the_cost(self):
        """With no rule, the cost turns on the few jobs that only just fit, so it is only shown."""
        slurm_cost, slurm_wait = self.play(self.alone)
        for start in (self.with_podfit, self.keeping_experts):
            cost, wait = self.play(start)
            print(f"cost: {cost / slurm_cost:.3f} of Slurm's, with a target of 0.5")
            print(f"mean wait: {wait / slurm_wait:.2f} of Slurm's, with a target of 1.1")
        self.assertLess(cost, slurm_cost / 2)
