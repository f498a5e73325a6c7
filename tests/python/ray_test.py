"""Sweeps on a real Ray, which these tests start on loopback with usage reporting off."""

import importlib.util
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from unittest import mock

from podfit.sweep import run_sweep
from podfit.sweep._ray import TRIES, import_ray, loopback_only
from podfit.sweep._worker import Worker
from sweep_test import BENCH, REPLAY, SweepCase, read_table, sweep_command

SKIPPED = 77
AXES = {"policy": ["search", "kueue"], "seed": [0, 1, 2]}
GRID = {"replay": REPLAY | AXES | {"load": 3, "slowdown": True}, "bench": BENCH | AXES}


def setUpModule():
    """Ray's logs, its token and its record of the current cluster stay out of the user's."""
    home = tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)  # short, for sockets
    unittest.addModuleCleanup(home.cleanup)
    os.environ.update(RAY_TMPDIR=home.name, RAY_AUTH_TOKEN_PATH=f"{home.name}/token")
    with open(f"{home.name}/token", "w") as token:
        token.write(os.urandom(32).hex())


def descendants():
    import psutil  # It comes with Ray.

    return psutil.Process().children(recursive=True)


class RayCase(SweepCase):
    def setUp(self):
        super().setUp()
        self.file = self.saved("sweep.json", GRID)
        self.expected = run_sweep(self.file, self.folder / "serial", serial=True)

    def assert_as_in_one_process(self, rows):
        self.assertEqual(read_table(self.out), read_table(self.folder / "serial"))
        for row, expected in zip(rows, self.expected, strict=True):
            self.assertEqual(row.status, "done")
            for key in ("timeline", "tenants") if row.kind == "replay" else ("nodes",):
                self.assertEqual(row.details[key], expected.details[key])

    def assert_on_loopback(self):
        ours = {os.getpid(), *(child.pid for child in descendants())}
        sockets = subprocess.check_output(["ss", "-Hltunp"], text=True).splitlines()
        addresses = {
            line.split()[4].rpartition(":")[0]
            for line in sockets
            if ours & set(map(int, re.findall(r"pid=(\d+)", line)))
        }
        self.assertTrue(addresses)
        self.assertLessEqual(addresses, {"127.0.0.1", "[::ffff:127.0.0.1]", "[::1]"})


class LocalRay(RayCase):
    def test_it_starts_on_loopback_with_no_api_server_and_stops(self):
        def look_around(row, finished, cells):
            if finished == cells:
                self.assert_on_loopback()
                commands = [" ".join(child.cmdline()[:3]) for child in descendants()]
                self.assertFalse([each for each in commands if "dashboard.py" in each])

        self.assert_as_in_one_process(run_sweep(self.file, self.out, workers=1, on_row=look_around))
        self.assertFalse(import_ray().is_initialized())


class TwoNodes(RayCase):
    @classmethod
    def setUpClass(cls):
        from ray.cluster_utils import Cluster

        settings = loopback_only()
        settings.__enter__()
        cls.addClassCleanup(settings.__exit__, None, None, None)
        cls.cluster = Cluster()
        cls.addClassCleanup(cls.cluster.shutdown)
        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_dashboard": False}
        cls.nodes = [cls.cluster.add_node(**node) for _ in range(2)]

    def on_cluster(self, file, **options):
        return run_sweep(file, self.out, address=self.cluster.address, **options)

    def kill(self, process):
        self.assertIn(process, [child.pid for child in descendants()])
        os.kill(process, signal.SIGKILL)

    def test_1_a_worker_killed_half_way_changes_nothing_and_a_rerun_skips(self):
        killed = []

        # A worker gets its next cell after this, so that cell is certain to be lost.
        def kill_half_way(row, finished, cells):
            if finished == 1:  # Workers do not need the files.
                (self.folder / "day.swf").rename(self.folder / "hidden")
            if finished == cells // 2:
                self.assert_on_loopback()
                self.kill(row.process)
                killed.append(row.process)

        rows = self.on_cluster(self.file, on_row=kill_half_way)
        self.assert_as_in_one_process(rows)
        self.assertEqual(len(killed), 1)
        self.assertGreater(len({row.process for row in rows} - {os.getpid()}), 1)

        (self.folder / "hidden").rename(self.folder / "day.swf")
        rows[0].file.unlink()
        ran = sweep_command(self.file, "--out", self.out, "--address", self.cluster.address)
        self.assertIn("Cells: 12 done; 11 from an earlier run.", ran.stdout, ran.stderr)
        self.assert_as_in_one_process(rows)

    def test_2_a_cell_that_ends_its_workers_is_given_up(self):
        tries = self.folder / "tries"

        class Fragile(Worker):
            def run(self, task, *inputs):
                if task.options["seed"] == 0:
                    with open(tries, "a") as file:
                        file.write("x")
                    os._exit(1)
                return super().run(task, *inputs)

        file = self.saved("sweep.json", {"bench": BENCH | {"seed": [0, 1]}})
        with mock.patch("podfit.sweep._ray.Worker", Fragile):
            lost, sound = self.on_cluster(file)
        self.assertEqual((lost.status, sound.status), ("failed", "done"))
        self.assertIn(f"lost {TRIES} times", lost.message)
        self.assertEqual(tries.read_text(), "x" * TRIES)

    def test_3_the_loss_of_a_node_changes_nothing(self):
        """It comes last, since it leaves the cluster one node."""

        ray = import_ray()
        ray.init(self.cluster.address, logging_level="ERROR")
        self.addCleanup(ray.shutdown)
        # While this holds the head's core, every cell has to run on the other node.
        on_head = ray.remote(num_cpus=1, resources={"node:__internal_head__": 0.01})
        holder = on_head(Worker).remote(1)
        ray.get(holder.version.remote())
        raylets = []

        def remove_half_way(row, finished, cells):
            raylets.extend(each.ppid() for each in descendants() if each.pid == row.process)
            if finished == cells // 2:
                self.cluster.remove_node(self.nodes[1], allow_graceful=False)
                ray.kill(holder)

        head, other = (node.all_processes["raylet"][0].process.pid for node in self.nodes)
        self.assert_as_in_one_process(run_sweep(self.file, self.out, on_row=remove_half_way))
        self.assertEqual(raylets, [other] * 6 + [head] * 6)
        self.assertTrue(ray.is_initialized())


if __name__ == "__main__":
    if importlib.util.find_spec("ray") is None and "PODFIT_REQUIRE_RAY" not in os.environ:
        print("Skipped: this Python has no Ray.")
        sys.exit(SKIPPED)
    unittest.main()
