"""A real Slurm on loopback, with a slurmd and eight dummy GPUs for each node. See run.sh."""

import json
import os
import signal
import stat
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PODFIT = os.environ["PODFIT"]

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={home}/munge,cred_expire=10
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool-%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/pgid
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
GresTypes=gpu
TopologyPlugin=topology/tree
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=2
KillWait=1
PartitionName=all Nodes=ALL Default=YES DefaultTime=10
PartitionName=last Nodes={last_pod}
"""


def until(look, seconds=40):
    """Waits for something true, and returns it."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came in {seconds} s")
        time.sleep(0.1)
    return seen


def pairs(tasks, task_size=8):
    """Task t has heavy traffic with task t + tasks / 2, so the order of names splits the pairs."""
    ranks = tasks * task_size
    heavy = {"name": "ep", "pattern": "all-to-all", "size": 2, "stride": ranks // 2, "bytes": 1000}
    return {"ranks": ranks, "ranks_per_node": task_size, "traffic": [heavy]}


class SlurmTest(unittest.TestCase):
    """A class's tests share a cluster, with nodes n01 and up, whose feature is their Pod's name."""

    POD_SIZES = (3, 3, 2, 2)

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="podfit-slurm-")
        cls.addClassCleanup(scratch.cleanup)
        cls.home = Path(scratch.name)
        cls.home.chmod(0o755)
        pods = [f"pod{pod}" for pod, size in enumerate(cls.POD_SIZES) for _ in range(size)]
        cls.pod_of = {f"n{number:02}": pod for number, pod in enumerate(pods, 1)}
        cls.env = {"PATH": "/usr/sbin:/usr/bin:/bin", "SLURM_CONF": f"{cls.home}/slurm.conf"}
        cls.configure()
        files = {"key-file": "key", "socket": "munge", "pid-file": "pid", "seed-file": "seed"}
        paths = (f"--{option}={cls.home}/{name}" for option, name in files.items())
        cls.daemon("munged", "--foreground", "--force", *paths)
        until((cls.home / "munge").exists)
        cls.controller = cls.daemon("slurmctld", "-D")
        for node in cls.pod_of:
            cls.daemon("slurmd", "-D", "-N", node)
        until(cls.is_idle)

    @classmethod
    def configure(cls):
        members = {
            pod: ",".join(node for node in cls.pod_of if cls.pod_of[node] == pod)
            for pod in cls.pod_of.values()
        }
        nodes = "".join(
            f"NodeName={node} NodeAddr=127.0.1.{number} Port={17000 + number} CPUs=16 "
            f"Gres=gpu:8 Features={pod}\n"
            for number, (node, pod) in enumerate(cls.pod_of.items(), 1)
        )
        rest = CONFIGURATION.format(home=cls.home, last_pod=[*members.values()][-1])
        leaves = "".join(f"SwitchName={pod} Nodes={names}\n" for pod, names in members.items())
        files = {
            "slurm.conf": nodes + rest,
            "topology.conf": f"{leaves}SwitchName=top Switches={','.join(members)}\n",
            "gres.conf": f"Name=gpu File={cls.home}/gpu[0-7]\n",
            "key": os.urandom(64).hex(),
        }
        for name, text in files.items():
            (cls.home / name).write_text(text)
        (cls.home / "key").chmod(0o600)
        (cls.home / "state").mkdir()
        for device in range(8):
            os.mknod(cls.home / f"gpu{device}", stat.S_IFCHR | 0o600, os.stat(os.devnull).st_rdev)

    @classmethod
    def daemon(cls, *words):
        with (cls.home / "log").open("a") as log:
            process = subprocess.Popen(words, env=cls.env, stdout=log, stderr=log)
        cls.addClassCleanup(process.wait)
        cls.addClassCleanup(process.kill)
        return process

    @classmethod
    def slurm(cls, *words):
        return subprocess.check_output([*map(str, words)], env=cls.env, text=True).strip()

    @classmethod
    def is_idle(cls):
        return cls.slurm("sinfo", "--noheader", "--partition=all", "--format=%T") == "idle"

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=self.home))
        (self.folder / "tmp").mkdir()
        self.addCleanup(until, lambda: not self.queue())
        self.addCleanup(self.slurm, "scancel", "--user=root")

    def write(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        (self.folder / name).write_text(text)
        return name

    def read(self, name):
        """Waits for the file to have a whole line."""
        path = self.folder / name
        until(lambda: path.exists() and path.read_text().endswith("\n"))
        return path.read_text()

    def queue(self, form="%i"):
        return self.slurm("squeue", "--noheader", f"--format={form}").splitlines()

    def field(self, job, name):
        return self.slurm("squeue", "--noheader", "--states=all", f"--jobs={job}", "-O", f"{name}:")

    def occupy(self, nodes):
        options = ("--parsable", "--gres=gpu:8", "--output=/dev/null", f"--nodelist={nodes}")
        job = self.slurm("sbatch", *options, "--wrap=exec sleep 600")
        until(lambda: self.field(job, "State") == "RUNNING")
        return job

    def submit(self, *words, **env):
        process = subprocess.Popen(
            [PODFIT, "submit", "--poll=0.5", "--threads=1", "--format=json", *map(str, words)],
            cwd=self.folder,
            env=self.env | {"TMPDIR": str(self.folder / "tmp")} | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def answers(self, process, status=0, says=""):
        out, err = process.communicate(timeout=150)
        self.assertEqual(process.returncode, status, err)
        self.assertIn(says, err)
        return [json.loads(line) for line in out.splitlines()]
