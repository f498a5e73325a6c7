"""Runs the commands of docs/recipes.md, with stand-ins that print the example files."""

import json
import re
import shutil
import unittest

from harness import ROOT, LaunchTest

EXAMPLES = ROOT / "data/clusters"
KUBECTL = """#!/bin/sh
case $1 in
  get) cat "$EXAMPLES/kubernetes-$2.json" ;;
  apply) cp "$3" applied ;;
esac
"""
STATIC_MANIFEST = """
kubectl get nodes -o json > nodes.json
kubectl get pods -A -o json > pods.json
podfit place --cluster nodes.json --state pods.json --job job.json --format kubernetes \\
    --image trainer:1.0 --command 'torchrun train.py' > job.yaml
kubectl apply -f job.yaml
"""
STAND_INS = {
    "scontrol": '#!/bin/sh\ncat "$EXAMPLES/topology.conf"\n',
    "sinfo": '#!/bin/sh\ncat "$EXAMPLES/sinfo.txt"\n',
    "kubectl": KUBECTL,
    "ssh": '#!/bin/sh\nHOST=$3 exec sh -c "$4"\n',
    "torchrun": '#!/bin/sh\necho "$RANK_TABLE_FILE $*" > "started-$HOST"\n',
}


def commands_under(heading):
    sections = re.split(r"^#+ (.*)\n", (ROOT / "docs/recipes.md").read_text(), flags=re.M)
    text = sections[sections.index(heading) + 1]
    return "".join(re.findall(r"^```sh\n(.*?)^```", text, flags=re.M | re.S))


class Recipes(LaunchTest):
    def setUp(self):
        super().setUp()
        for name, script in STAND_INS.items():
            self.stand_in(name, script)

    def follow(self, heading, status=0):
        commands = commands_under("Recipes") + commands_under(heading)
        self.call("sh", "-euc", commands, status=status, EXAMPLES=str(EXAMPLES))

    def placed_hosts(self):
        return [node for node in json.loads(self.read("placement.json"))["nodes"] for _ in range(8)]

    def test_slurms_files(self):
        """The recipe for `submit` runs on a real Slurm, in tests/schedulers/slurm."""
        self.follow("Slurm's files")
        placed = set(self.placed_hosts())
        rows = [line.split() for line in self.read("state.txt").splitlines()]
        self.assertEqual(len(placed), 8)
        self.assertLessEqual(placed, {row[0] for row in rows if row[1] == "idle"})

    def test_a_static_kubernetes_manifest(self):
        commands = commands_under("Recipes") + STATIC_MANIFEST
        self.call("sh", "-euc", commands, EXAMPLES=str(EXAMPLES))
        nodes = re.findall(r'values: \["(.*)"\]', self.read("applied"))
        self.assertEqual(len(set(nodes)), 8)
        pods = json.loads(self.read("pods.json"))["items"]
        held = {pod["spec"]["nodeName"] for pod in pods if pod["status"]["phase"] == "Running"}
        self.assertEqual(held & set(nodes), set())

    def test_a_failed_server_ends_the_others(self):
        shutil.copy(EXAMPLES / "ascend-ranktable.json", self.folder / "hccl.json")
        others_hang = 'case $* in *"--node_rank=3 "*) exit 5 ;; esac\nexec sleep 600\n'
        self.stand_in("torchrun", f"#!/bin/sh\n{others_hang}")
        self.follow("Ascend", status=143)

    def test_ascend(self):
        shutil.copy(EXAMPLES / "ascend-ranktable.json", self.folder / "hccl.json")
        self.follow("Ascend")
        servers = json.loads(self.read("job-hccl.json"))["server_list"]
        hosts = {int(d["rank_id"]): s["server_id"] for s in servers for d in s["device"]}
        self.assertEqual(hosts, dict(enumerate(self.placed_hosts())))
        for rank, server in enumerate(self.placed_hosts()[::8]):
            self.assertRegex(self.read(f"started-{server}"), f"job-hccl.json .*--node_rank={rank} ")


if __name__ == "__main__":
    unittest.main()
