"""Nodes, Jobs and controllers on a control plane, and what must hold of them."""

import collections
import json
import os
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from control_plane import ControlPlane, wait_for
from relay import Relay

PODS = "/api/v1/namespaces/default/pods"
JOBS = "/apis/batch/v1/namespaces/default/jobs"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/podfit-controller"
PLACEMENT = GATE = "podfit.io/placement"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
GPU = "nvidia.com/gpu"


def pin_of(pod: Any) -> str:
    """The node that a pod was released to, or nothing while it is gated."""
    if pod["spec"].get("schedulingGates"):
        return ""
    terms = pod["spec"]["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
    [node] = {term["matchFields"][-1]["values"][0] for term in terms if term}
    return str(node)


class Scene(unittest.TestCase):
    """Each class has a control plane of its own, and each test starts with no Job."""

    nodes, nodes_per_leaf, with_scheduler = 12, 4, True
    plane: ControlPlane

    @classmethod
    def setUpClass(cls) -> None:
        cls.plane = ControlPlane()
        cls.addClassCleanup(cls.plane.close)
        cls.plane.start(cls.with_scheduler)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(cls.add_node, range(cls.nodes)))

    @classmethod
    def add_node(cls, number: int) -> None:
        room = {"cpu": "64", "memory": "1Ti", "pods": "110", GPU: "8"}
        labels = {
            "network.topology.nvidia.com/leaf": f"leaf{number // cls.nodes_per_leaf}",
            "number": str(number),
        }
        status = {
            "capacity": room,
            "allocatable": room,
            "conditions": [{"type": "Ready", "status": "True"}],
        }
        cls.plane.call(
            "POST",
            "/api/v1/nodes",
            {"metadata": {"name": f"n{number}", "labels": labels}, "status": status},
        )

    def setUp(self) -> None:
        self.controllers: list[subprocess.Popen[bytes]] = []
        self.log = self.plane.folder / f"{self.id()}.log"
        self.addCleanup(self.clear)

    def kill_controllers(self) -> None:
        for process in self.controllers:
            process.kill()
            process.wait()
        self.plane.request("DELETE", LEASE)  # so that the next need not wait for it

    def clear(self) -> None:
        self.kill_controllers()
        self.plane.call("DELETE", JOBS + "?propagationPolicy=Background")

        def is_empty() -> bool:
            return not self.plane.call("DELETE", PODS + "?gracePeriodSeconds=0")["items"]

        wait_for("the pods to go", is_empty)

    def relay(self) -> tuple[Relay, Path]:
        relay = Relay(self.plane)
        for step in (relay.server_close, relay.cut_watches, relay.shutdown):
            self.addCleanup(step)
        return relay, self.plane.kubeconfig("relayed", self.plane.account, relay.server_port)

    def controller(self, *flags: str, config: Path | None = None) -> "subprocess.Popen[bytes]":
        config = config or self.plane.kubeconfig("account", self.plane.account)
        self.controllers.append(
            self.plane.spawn(
                os.environ["PODFIT"],
                "controller",
                "--kubeconfig",
                config,
                "--threads=1",
                *flags,
                log=self.log.name,
            )
        )
        return self.controllers[-1]

    def controller_under(self, *wrapper: str) -> "subprocess.Popen[bytes]":
        """One with no --kubeconfig, for which the wrapper sets the scene."""
        words = (*wrapper, os.environ["PODFIT"], "controller", "--threads=1")
        self.controllers.append(self.plane.spawn(*words, log=self.log.name))
        return self.controllers[-1]

    def add_job(
        self,
        name: str,
        tasks: int,
        devices: int = 8,
        notes: dict[str, str] | None = None,
        **pod: object,
    ) -> None:
        ring = {
            "name": "dp",
            "pattern": "ring",
            "size": tasks * devices,
            "stride": 1,
            "bytes": 1000,
        }
        notes = {
            "podfit.io/job": json.dumps({"ranks": tasks * devices, "traffic": [ring]}),
            **(notes or {}),
        }
        container = {"name": "main", "image": "none", "resources": {"limits": {GPU: devices}}}
        template = {
            "restartPolicy": "Never",
            "schedulingGates": [{"name": GATE}],
            "containers": [container],
            **pod,
        }
        spec = {
            "completionMode": "Indexed",
            "completions": tasks,
            "parallelism": tasks,
            "template": {"spec": template},
        }
        self.plane.call(
            "POST", JOBS, {"metadata": {"name": name, "annotations": notes}, "spec": spec}
        )
        wait_for(f"the pods of {name}", lambda: len(self.pods(name)) == tasks)

    def pods(self, name: str) -> list[Any]:
        """The live ones, by index."""
        pods = self.plane.call("GET", f"{PODS}?labelSelector=job-name={name}")["items"]
        live = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
        return sorted(
            live,
            key=lambda pod: int(
                pod["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"]
            ),
        )

    def pins(self, name: str) -> list[str]:
        return [pin_of(pod) for pod in self.pods(name)]

    def recorded(self, name: str) -> list[str]:
        notes = self.plane.call("GET", f"{JOBS}/{name}")["metadata"]["annotations"]
        return list(json.loads(notes.get(PLACEMENT, '{"nodes": []}'))["nodes"])

    def bound(self, name: str, tasks: int) -> list[str]:
        """Waits until the scheduler has bound every pod, which must be as recorded."""

        def look() -> list[str]:
            nodes = [
                pod["spec"]["nodeName"] for pod in self.pods(name) if "nodeName" in pod["spec"]
            ]
            return nodes if len(nodes) == tasks else []

        try:
            nodes = wait_for(f"{name} to be bound", look)
        except AssertionError as error:
            self.fail(f"{error}, and the controller said:\n{self.log.read_text()}")
        self.assertEqual(nodes, self.recorded(name))
        return nodes

    def events(self, name: str, reason: str) -> list[str]:
        uid = self.plane.call("GET", f"{JOBS}/{name}")["metadata"]["uid"]
        found = self.plane.call(
            "GET", f"/api/v1/events?fieldSelector=involvedObject.uid={uid},reason={reason}"
        )
        return [event["message"] for event in found["items"]]

    def await_event(self, name: str, reason: str) -> str:
        return wait_for(f"{reason} on {name}", lambda: self.events(name, reason))[0]

    def assert_no_device_is_given_twice(self) -> None:
        given = collections.Counter[str]()
        for pod in self.plane.call("GET", PODS)["items"]:
            if node := pin_of(pod):
                given[node] += int(pod["spec"]["containers"][0]["resources"]["limits"][GPU])
        self.assertEqual({node: count for node, count in given.items() if count > 8}, {})
