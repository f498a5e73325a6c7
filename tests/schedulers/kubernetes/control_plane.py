"""A Kubernetes control plane on loopback. It has no kubelets, so a bound pod counts as started."""

import contextlib
import http.client
import json
import os
import secrets
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

PROGRAMS = Path(os.environ["KUBERNETES"], "bin")
MANIFESTS = Path(__file__).parents[3] / "deploy/kubernetes"
T = TypeVar("T")


def wait_for(what: str, look: Callable[[], T], seconds: float = 40) -> T:
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return seen


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class ControlPlane(contextlib.ExitStack):
    """With the shipped manifests applied. Its users are an administrator and their account."""

    def start(self, with_scheduler: bool = True) -> None:
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.port = free_port()
        self.admin = secrets.token_hex(16)
        self.local = threading.local()
        (self.folder / "tokens").write_text(f"{self.admin},admin,admin,system:masters\n")
        self.certify("server", "/CN=server")
        self.certify("client", "/CN=system:serviceaccount:kube-system:podfit-controller")
        self.tls = ssl.create_default_context(cafile=self.folder / "server.crt")

        store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.spawn(
            "etcd",
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        )
        self.spawn(
            PROGRAMS / "kube-apiserver",
            f"--etcd-servers={store}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--watch-cache=false",  # which needs a later etcd than Debian's
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--client-ca-file=client.crt",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--service-account-issuer=test",
            "--service-account-key-file=server.key",
            "--service-account-signing-key-file=server.key",
            "--disable-admission-plugins=TaintNodesByCondition,ServiceAccount",
        )
        wait_for("the API server", self.is_ready, 120)
        self.admin_config = self.kubeconfig("admin", {"token": self.admin})
        common = (
            f"--kubeconfig={self.admin_config}",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
        )
        self.spawn(PROGRAMS / "kube-controller-manager", *common, "--controllers=job")
        if with_scheduler:
            self.spawn(PROGRAMS / "kube-scheduler", *common)
        self.kubectl("apply", "--validate=strict", "-f", MANIFESTS / "controller.yaml")
        self.account = {
            "token": self.kubectl("create", "token", "-n", "kube-system", "podfit-controller")
        }

    def certify(self, name: str, subject: str) -> None:
        words = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-subj",
            subject,
            "-addext",
            "subjectAltName=IP:127.0.0.1",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.crt",
        ]
        subprocess.run(words, cwd=self.folder, check=True, capture_output=True)

    def spawn(self, *words: object, log: str = "servers.log") -> "subprocess.Popen[bytes]":
        with (self.folder / log).open("a") as file:
            process = subprocess.Popen(
                [*map(str, words)],
                cwd=self.folder,
                stdout=file,
                stderr=file,
                env={"PATH": os.defpath},
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def kubeconfig(
        self, name: str, user: dict[str, str], port: int = 0, authority: str = "server.crt"
    ) -> Path:
        cluster = {
            "server": f"https://127.0.0.1:{port or self.port}",
            "certificate-authority": authority,
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps(config))
        return path

    def kubectl(self, *words: object) -> str:
        command = [
            PROGRAMS / "kubectl",
            "--kubeconfig",
            self.admin_config,
            "--cache-dir",
            self.folder / "cache",
            *words,
        ]
        return subprocess.check_output([*map(str, command)], text=True).strip()

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=300)

    def request(self, method: str, path: str, body: object = None) -> tuple[int, bytes]:
        """As the administrator, on this thread's own connection."""
        if not hasattr(self.local, "connection"):
            self.local.connection = self.enter_context(contextlib.closing(self.connect()))
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self.admin}", "Content-Type": f"application/{kind}"}
        self.local.connection.request(
            method, path, None if body is None else json.dumps(body), headers
        )
        answer = self.local.connection.getresponse()
        return answer.status, answer.read()

    def call(self, method: str, path: str, body: object = None) -> Any:
        status, text = self.request(method, path, body)
        if status >= http.HTTPStatus.BAD_REQUEST:
            raise AssertionError(f"{method} {path}: {text!r}")
        return json.loads(text)

    def is_ready(self) -> bool:
        try:
            return self.request("GET", "/readyz")[0] == http.HTTPStatus.OK
        except OSError:
            self.local.connection.close()
            return False
