"""Starts `podfit serve` on a free loopback port, and talks to it."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PODFIT = str(Path(os.environ.get("PODFIT", ROOT / "build/podfit")).resolve())
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PODFIT_TOKEN"}
PATIENCE = 120  # seconds; it only keeps a broken test from hanging


def data(name):
    text = (ROOT / "data" / name).read_text()
    return json.loads(text) if name.endswith(".json") else text


SMALL = {"cluster": data("clusters/mixed.json"), "job": data("jobs/stated.json")}
LARGE = {"cluster": data("clusters/half-occupied.json"), "job": data("jobs/deepseek-v3.json")}
# Only a cancellation ends it.
ENDLESS = {**LARGE, "options": {"rounds": 10**12, "backend": "cpu"}}


def mesh(ranks, entries=1):
    entry = {"pattern": "all-to-all", "size": ranks, "stride": 1, "bytes": 1}
    return {"ranks": ranks, "ranks_per_node": 1, "traffic": [entry] * entries}


def command_line(command, *flags, **files):
    """The JSON that a command prints. Each keyword is an option and its file, or files."""
    with tempfile.TemporaryDirectory() as folder:
        words = [PODFIT, command, "--format", "json", *flags]
        for option, contents in files.items():
            for content in contents if isinstance(contents, list) else [contents]:
                path = Path(folder, str(len(words)))
                path.write_text(content if isinstance(content, str) else json.dumps(content))
                words += [f"--{option}", str(path)]
        return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)


def repeatable(answer):
    """Without what depends on the clock or the threads, or goes to a command's standard error."""
    apart = ("_ms", "threads", "warnings")
    return {key: value for key, value in answer.items() if not key.endswith(apart)}


def message(path, body, headers=""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n{headers}"
    return head.encode() + b"\r\n" + body


def receive(connection):
    """The status and the JSON of the next answer on a socket."""
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())


class ServiceTest(unittest.TestCase):
    def assert_refused(self, reply, status, code):
        self.assertEqual((reply[0], reply[1].get("error", {}).get("code")), (status, code), reply)


class Service:
    def __init__(self, *flags, environment=None, log=None):
        self.process = subprocess.Popen(
            [PODFIT, "serve", "--port", "0", *flags],
            env=ENVIRONMENT | (environment or {}),
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
        with self.process.stdout as output:
            self.url = output.readline().split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.send_signal(signal.SIGTERM)
            assert self.process.wait(PATIENCE) == 0, "the service did not end well"
        finally:
            self.process.kill()

    def send(self, raw):
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        connection.sendall(raw)
        return connection

    def exchange(self, raw):
        with self.send(raw) as connection:
            return receive(connection)

    def post(self, route, body, headers=""):
        return self.exchange(message(f"/v1/{route}", body, headers))

    def call(self, method, route, body=b"", headers=""):
        raw = message(f"/v1/{route}", body, headers)
        return self.exchange(method.encode() + raw.removeprefix(b"POST"))

    def get(self, path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metrics(self):
        lines = self.get("/metrics")[1].splitlines()
        return {k: float(v) for k, v in (line.split() for line in lines if line[0] != "#")}

    def peak_mib(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

    def await_metric(self, name, value):
        deadline = time.monotonic() + PATIENCE
        while self.metrics().get(name) != value:
            assert time.monotonic() < deadline, f"{name} never became {value}"
            time.sleep(0.005)
