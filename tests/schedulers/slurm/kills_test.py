"""Signals `submit` just before or after a seeded one of its Slurm commands, many at a time."""

import collections
import os
import random

from slurm_rig import SlurmTest, pairs, until

KILLS = 60
AT_ONCE = 10

# It stands before each of Slurm's programs. Every command has two steps.
TRIPWIRE = """#!/bin/sh
step() {
  echo >> "$STEPS"
  [ "$(wc -l < "$STEPS")" != "$FATAL_STEP" ] || kill -s "$SIGNAL" $PPID
}
step
"/usr/bin/${0##*/}" "$@"
status=$?
step
exit $status
"""
# A job holds a folder for each of its nodes, so a second holder fails.
HOLDER = """#!/bin/sh -e
nodes=$(echo "$PODFIT_NODES" | tr , ' ')
mkdir $nodes
sleep 0.5
rmdir $nodes
"""


class Kills(SlurmTest):
    POD_SIZES = (4, 3, 3, 2)

    def test_no_job_is_stranded_and_no_node_given_twice(self):
        (self.folder / "bin").mkdir()
        for program in ("sbatch", "scancel", "scontrol", "sinfo", "squeue"):
            (self.folder / self.write(f"bin/{program}", TRIPWIRE)).chmod(0o755)
        self.write("hold.sh", HOLDER)
        for tasks in (2, 4):
            self.write(f"{tasks}.json", pairs(tasks))
        draw = random.Random(int(os.environ.get("SEED", "0")))
        sent, signal_of = collections.Counter(), {}
        while sent.total() < KILLS:
            wave = []
            for _ in range(AT_ONCE):
                name = f"job{len(signal_of)}"
                signal_of[name] = draw.choice(["KILL", "KILL", "KILL", "TERM", "HUP", "INT"])
                step = draw.randint(6, 30)  # sbatch is steps 7 and 8
                process = self.submit(
                    f"--job={draw.choice([2, 4])}.json",
                    "--max-wait=4",
                    *draw.choice([[], ["--follow"]]),
                    *["--", f"--job-name={name}", "hold.sh"],
                    PATH=f"{self.folder}/bin:{self.env['PATH']}",
                    STEPS=f"{name}.steps",
                    FATAL_STEP=str(step),
                    SIGNAL=signal_of[name],
                )
                wave.append((name, step, process))
            for name, step, process in wave:
                err = process.communicate(timeout=90)[1]
                self.assertIn(process.returncode, (0, 130, -9), err)
                if self.read(f"{name}.steps").count("\n") >= step:
                    sent[signal_of[name]] += 1

        until(lambda: not self.queue(), seconds=90)
        rows = self.slurm("squeue", "--noheader", "--states=all", "--format=%j %T").splitlines()
        states = dict(map(str.split, rows))
        self.assertEqual(len(states), len(rows), "a job was submitted twice")
        self.assertGreater(len(states), KILLS / 2)
        for name, state in states.items():
            allowed = {"COMPLETED", "CANCELLED"} if signal_of[name] == "INT" else {"COMPLETED"}
            self.assertIn(state, allowed, name)
        self.assertEqual([*self.folder.glob("tmp/*")], [])
        print(f"\nsignals: {dict(sent)}; jobs: {dict(collections.Counter(states.values()))}")
