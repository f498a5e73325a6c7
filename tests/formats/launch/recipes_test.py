"""Runs the commands of docs/recipes.md, with stand-ins that print the example files."""

import json
import re
import shutil
import unittest

from harness import ROOT, SBATCH, SRUN, LaunchTest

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
ALLOCATION = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "gpu[06-09,23-25,31]"}
STAND_INS = {
    "scontrol": '#!/bin/sh\ncat "$EXAMPLES/topology.conf"\n',
    "sinfo": '#!/bin/sh\ncat "$EXAMPLES/sinfo.txt"\n',
    "sbatch": SBATCH.replace("\n", '\nwhile [ "${1#--}" != "$1" ]; do shift; done\n', 1),
    "srun": SRUN,
    "python": '#!/bin/sh\necho "$HOST" >> started\n',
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

    def follow(self, heading, shell="-euc", status=0, **env):
        commands = commands_under("Recipes") + commands_under(heading)
        self.call("sh", shell, commands, status=status, EXAMPLES=str(EXAMPLES), **env)

    def placed_hosts(self, file="placement.json"):
        return [node for node in json.loads(self.read(file))["nodes"] for _ in range(8)]

    def test_slurm(self):
        self.follow("Slurm")
        started = self.read("started").split()
        first, repaired = started[:64], started[64:]
        self.assertEqual(first, self.placed_hosts())
        rows = [line.split() for line in self.read("state.txt").splitlines()]
        self.assertLessEqual(set(started), {row[0] for row in rows if row[1] == "idle"})
        self.assertEqual(repaired, self.placed_hosts("repaired.json"))
        self.assertIn("gpu09", first)
        self.assertNotIn("gpu09", repaired)

    def test_inside_an_allocation(self):
        self.follow("Inside an allocation", **ALLOCATION)
        given = [f"gpu{number:02}" for number in (6, 7, 8, 9, 23, 24, 25, 31)]
        self.assertCountEqual(self.read("started").split(), given * 8)
        files = {path.name for path in self.folder.rglob("*") if path.parent.name != "bin"}
        self.assertEqual(files, {"bin", "tmp", "job.json", "started"})

    def test_a_batch_script_fails_with_any_of_its_commands(self):
        self.follow("Inside an allocation", "-c", 3, **ALLOCATION | {"SLURM_JOB_NODELIST": "gpu06"})
        self.stand_in("scontrol", STAND_INS["scontrol"] + "exit 4\n")
        self.follow("Inside an allocation", "-c", 4, **ALLOCATION)
        self.assertFalse((self.folder / "started").exists())
        self.stand_in("scontrol", STAND_INS["scontrol"])
        self.stand_in("python", "#!/bin/sh\nexit 5\n")
        self.follow("Inside an allocation", "-c", 5, **ALLOCATION)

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
