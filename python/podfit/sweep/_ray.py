"""Runs tasks on Ray: an actor for each GPU or share of the cores, with one task at a time."""

from __future__ import annotations

import importlib
import logging
import os
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from unittest import mock

from .._native import build_info
from ..errors import Error, InputError
from ._cells import Input, Outcome, Task
from ._worker import Worker

# For a cell whose worker is lost, and for a worker that does not start.
TRIES = 3


def import_ray() -> Any:
    try:
        return importlib.import_module("ray")
    except ImportError as error:
        raise InputError(f"{error}; pip install 'podfit[ray]', or run with --serial") from None


@contextmanager
def loopback_only() -> Iterator[None]:
    """A Ray that starts in this block listens on 127.0.0.1, and contacts no other address.

    Ray has no public switch for either. It swaps a loopback address for the machine's own unless
    clusters are disabled. And its API server, which runs even with no dashboard and no usage
    reports, asks the cloud's metadata service where it is. Ray works without that server.
    """
    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.services.start_api_server", return_value=(None, None)),
        mock.patch.dict(os.environ, settings),
    ):
        yield


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """To the cluster at `address`, or to the Ray that this process has joined, or to a new one."""
    ray = import_ray()
    if ray.is_initialized():
        if address is not None:
            raise InputError("this process has joined a Ray already, so give no address")
        yield ray
        return
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address is None:
            with loopback_only():
                ray.init("local", include_dashboard=False, **quiet)
        else:
            try:
                ray.init(address, **quiet)
            except Exception as error:  # of many kinds: the address, the versions, the token
                raise Error(f"cannot join the Ray cluster at {address!r}: {error}") from None
        yield ray
    finally:
        ray.shutdown()


class Seat(NamedTuple):
    """What one worker reserves. Its solver has a thread for each core."""

    cores: int
    gpus: int = 0


def plan_seats(
    nodes: Iterable[Mapping[str, float]],
    backends: set[str],
    most: int,
    threads: int | None,
) -> list[Seat]:
    """At most `most` seats that the nodes' resources hold at once, those with a GPU first."""
    with_gpu: list[Seat] = []
    plain_cores: list[int] = []
    for node in nodes:
        cores = int(node.get("CPU", 0))
        gpus = min(int(node.get("GPU", 0)), cores // (threads or 1))
        if gpus > 0 and backends & {"auto", "cuda"}:
            with_gpu += [Seat(threads or cores // gpus, gpus=1)] * gpus
        elif cores > 0:
            plain_cores.append(cores)
    if with_gpu and "cuda" in backends:
        return with_gpu[:most]
    # Cells scale better than threads, so a worker has more than one core only if some are spare.
    share = threads or max(1, sum(plain_cores) // max(1, most - len(with_gpu)))
    plain = [Seat(min(share, cores)) for cores in plain_cores for _ in range(cores // share or 1)]
    return (with_gpu + plain)[:most]


@dataclass
class _Actor:
    seat: Seat
    handle: Any
    failed_starts: int
    task: Task | None = None  # None while it starts


class Pool:
    """Only this process reads and writes files. Inputs travel through Ray's object store."""

    def __init__(self, ray: Any, inputs: Mapping[str, Input]) -> None:
        self._ray = ray
        self._inputs = inputs
        self._shipped: dict[str, Any] = {}
        self._busy: dict[Any, _Actor] = {}  # by the answer that each owes
        self._idle: list[_Actor] = []

    def run(
        self, tasks: Sequence[Task], workers: int | None, threads: int | None
    ) -> Generator[tuple[Task, Outcome], None, None]:
        """Gives each task's outcome as it comes. A worker gets no task until it has started."""
        waiting, unfinished = deque(tasks), len(tasks)
        losses: Counter[str] = Counter()
        try:
            for seat in self._seats(tasks, workers, threads):
                self._start(seat)
            while unfinished > 0:
                while waiting and self._idle:
                    self._send(self._idle.pop(), waiting.popleft())
                task, answer = self._next_answer()
                if task is None:
                    continue
                if not isinstance(answer, Outcome):
                    losses[task.key] += 1
                    if losses[task.key] < TRIES:
                        waiting.append(task)
                        continue
                    answer = Outcome("failed", f"its worker was lost {TRIES} times: {answer}")
                unfinished -= 1
                yield task, answer
        finally:
            for actor in (*self._idle, *self._busy.values()):
                self._ray.kill(actor.handle)

    def _seats(self, tasks: Sequence[Task], workers: int | None, threads: int | None) -> list[Seat]:
        nodes = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
        backends = {task.options.get("backend", "auto") for task in tasks}
        most = min(len(tasks), workers or len(tasks))
        seats = plan_seats(nodes, backends if build_info()["cuda"] else set(), most, threads)
        # Seats for which there is no room yet make an autoscaler add nodes.
        spare = seats[-1] if seats else Seat(threads or 1)
        return seats + [spare] * ((most if workers else 1) - len(seats))

    def _start(self, seat: Seat, failed_starts: int = 0) -> None:
        remote = self._ray.remote(num_cpus=seat.cores, num_gpus=seat.gpus)(Worker)
        actor = _Actor(seat, remote.remote(seat.cores), failed_starts)
        self._busy[actor.handle.version.remote()] = actor

    def _send(self, actor: _Actor, task: Task) -> None:
        for digest in task.inputs.values():
            if digest not in self._shipped:
                self._shipped[digest] = self._ray.put(self._inputs[digest])
        inputs = (self._shipped[digest] for digest in task.inputs.values())
        actor.task = task
        self._busy[actor.handle.run.remote(task, *inputs)] = actor

    def _next_answer(self) -> tuple[Task | None, Outcome | str | None]:
        """A task with its outcome, or with why its worker was lost. That worker is replaced."""
        (owed,), _ = self._ray.wait(list(self._busy))
        actor = self._busy.pop(owed)
        try:
            answer = self._ray.get(owed)
        except self._ray.exceptions.RayError as error:
            cause = _last_line(error)
            self._replace(actor, cause)
            return actor.task, cause
        self._idle.append(actor)
        if actor.task is None and answer != (ours := build_info()["version"]):
            raise Error(f"a worker has podfit {answer}, but this process has {ours}")
        return actor.task, answer

    def _replace(self, actor: _Actor, cause: str) -> None:
        self._ray.kill(actor.handle)
        failed_starts = actor.failed_starts + 1 if actor.task is None else 0
        if failed_starts < TRIES:
            self._start(actor.seat, failed_starts)
        elif not self._busy and not self._idle:
            raise Error(f"no worker starts; every node needs podfit: {cause}")


def _last_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[-1]
