"""What `make slow-test` adds: seeded kills, outages and scale."""

import json
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import short_test
from control_plane import wait_for
from scene import JOBS, LEASE, PLACEMENT, PODS, REQUIRED, Scene


class Faults(short_test.Kills):
    def test_fifty_seeded_kills(self) -> None:
        halves = 0
        for seed in range(1, 51):
            with self.subTest(seed=seed):
                halves += self.survive_a_kill(seed)
        print(f"\n{halves} of 50 kills left a gang half released, for the successor to finish")
        self.assertGreater(halves, 5)

    def test_a_repair_survives_kills(self) -> None:
        self.controller()
        self.add_job("train", 3)
        before = self.bound("train", 3)
        self.kill_controllers()
        node = f"/api/v1/nodes/{before[1]}"
        self.plane.call("PATCH", node, {"spec": {"unschedulable": True}})
        self.addCleanup(self.plane.call, "PATCH", node, {"spec": {"unschedulable": False}})
        lost = self.pods("train")[1]["metadata"]["name"]
        self.plane.call("DELETE", f"{PODS}/{lost}?gracePeriodSeconds=0")
        for step in (0, 1, 1, 2):
            self.kill_at(step)
        self.controller()
        after = self.bound("train", 3)
        self.assertEqual(
            [old == new for old, new in zip(before, after, strict=True)], [True, False, True]
        )
        self.assertEqual(len(self.events("train", "Repaired")), 1)

    def test_an_outage_and_an_expired_watch_are_outlasted(self) -> None:
        relay, config = self.relay()
        self.controller("--leader-time=2", config=config)
        self.add_job("before", 2)
        self.bound("before", 2)
        relay.is_down = relay.expires_next_watch = True
        relay.cut_watches()
        self.add_job("during", 2)
        wait_for("a complaint", lambda: "cannot reach the API server" in self.log.read_text())
        time.sleep(2)
        relay.is_down = False
        self.bound("during", 2)
        wait_for("a new list", lambda: "too old resource version" in self.log.read_text())
        self.add_job("after", 2)
        self.bound("after", 2)

    def test_a_pod_uses_its_service_account(self) -> None:
        (self.plane.folder / "pod-token").write_text(self.plane.account["token"])
        folder = "/var/run/secrets/kubernetes.io/serviceaccount"
        mount = f"""mount -t tmpfs none /var/run && mkdir -p {folder} &&
            ln -s "$PWD/pod-token" {folder}/token && ln -s "$PWD/server.crt" {folder}/ca.crt &&
            KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT={self.plane.port} exec "$@"
        """
        self.controller_under("unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh")
        self.add_job("a", 2)
        self.bound("a", 2)

        # The token is read anew, as the kubelet rotates it.
        (self.plane.folder / "rotated").write_text("revoked")
        (self.plane.folder / "rotated").replace(self.plane.folder / "pod-token")
        wait_for("the new token's refusal", lambda: "Unauthorized" in self.log.read_text())
        self.assertNotIn("revoked", self.log.read_text())

    def test_nothing_is_placed_while_another_holds_the_lease(self) -> None:
        self.controller("--leader-time=2")
        wait_for("a leader", lambda: "holding the Lease" in self.log.read_text())
        self.plane.call(
            "PATCH", LEASE, {"spec": {"holderIdentity": "other", "leaseDurationSeconds": 6}}
        )
        wait_for("it to notice", lambda: "the Lease is lost" in self.log.read_text())
        self.add_job("train", 2)
        time.sleep(2)
        self.assertEqual(self.pins("train"), ["", ""])
        self.bound("train", 2)


class Scale(Scene):
    """The clock starts once a Job's pods exist, and stops when a watch has seen all released."""

    nodes, nodes_per_leaf, with_scheduler = 5000, 20, False
    TASKS = 256

    def seconds_to_release(self, name: str, begin: Any) -> float:
        version = self.plane.call("GET", PODS + "?limit=1")["metadata"]["resourceVersion"]
        watch = self.plane.connect()
        self.addCleanup(watch.close)
        watch.request(
            "GET",
            f"{PODS}?watch=1&labelSelector=job-name={name}&resourceVersion={version}",
            headers={"Authorization": f"Bearer {self.plane.admin}"},
        )
        events = watch.getresponse()
        start = time.monotonic()
        begin()
        released: set[str] = set()
        while len(released) < self.TASKS:
            pod = json.loads(events.readline())["object"]
            if not pod["spec"].get("schedulingGates"):
                released.add(pod["metadata"]["name"])
        return time.monotonic() - start

    def by_controller(self, name: str) -> float:
        """The Job lacks a usable annotation until the clock starts."""
        ranks = 8 * self.TASKS
        job = {
            "model": "Mixtral-8x7B",
            "ranks": ranks,
            "global_batch": 4096,
            "seq_len": 4096,
            "parallel": {"pp": 4, "tp": 2, "etp": 2, "ep": 8},
        }
        self.add_job(name, self.TASKS, notes={"podfit.io/job": "{}"})
        self.await_event(name, "InvalidJob")
        change = {"metadata": {"annotations": {"podfit.io/job": json.dumps(job)}}}
        return self.seconds_to_release(
            name, lambda: self.plane.call("PATCH", f"{JOBS}/{name}", change)
        )

    def by_hand(self, name: str, like: str) -> float:
        """The same record and patches, on as many connections, for a Job that it does not serve."""
        self.add_job(name, self.TASKS, schedulingGates=[{"name": "example.com/other"}])
        record = self.plane.call("GET", f"{JOBS}/{like}")["metadata"]["annotations"][PLACEMENT]
        pods = self.pods(name)

        def release(pod: Any) -> None:
            field = {"key": "metadata.name", "operator": "In", "values": ["elsewhere"]}
            affinity = {
                "nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchFields": [field]}]}}
            }
            patch = {
                "metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]},
                "spec": {"schedulingGates": None, "affinity": affinity},
            }
            self.plane.call("PATCH", f"{PODS}/{pod['metadata']['name']}", patch)

        def begin() -> None:
            self.plane.call(
                "PATCH", f"{JOBS}/{name}", {"metadata": {"annotations": {PLACEMENT: record}}}
            )
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(release, pods))

        return self.seconds_to_release(name, begin)

    def lists_of_nodes(self) -> int:
        metrics = self.plane.request("GET", "/metrics")[1].decode()
        pattern = r'^apiserver_request_total\{.*resource="nodes".*verb="LIST".*\} (\d+)'
        return sum(map(int, re.findall(pattern, metrics, re.M)))

    def test_a_release_takes_at_most_twice_its_calls_and_lists_nothing(self) -> None:
        self.controller()
        self.add_job("first", 1)
        self.await_event("first", "Placed")
        lists = self.lists_of_nodes()
        own, bare = [], []
        for run in range(3):
            own.append(self.by_controller(f"served{run}"))
            bare.append(self.by_hand(f"bare{run}", f"served{run}"))
        print("\nseconds by the controller:", *(f"{seconds:.2f}" for seconds in own))
        print("seconds by the calls alone:", *(f"{seconds:.2f}" for seconds in bare))
        self.assertLessEqual(statistics.median(own), 2 * statistics.median(bare))
        self.assertGreater(lists, 0)
        self.assertEqual(self.lists_of_nodes(), lists)
        self.assertEqual(
            len({node for run in range(3) for node in self.pins(f"served{run}")}), 3 * self.TASKS
        )

    def clear(self) -> None:
        """The control plane ends with the one test."""
