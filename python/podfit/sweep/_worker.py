"""Runs cells on one warm solver, in this process or as a Ray actor."""

from __future__ import annotations

import functools
import json
import os
import re
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from .._native import build_info
from ..cluster import Cluster
from ..errors import Error, NoFitError, WouldWaitError
from ..job import Job
from ..solver import Solver
from ._cells import Input, Outcome, Task


class Worker:
    def __init__(self, threads: int) -> None:
        self._solver = Solver(threads)
        self._version = build_info()["version"]
        self._cluster = functools.lru_cache(maxsize=4)(lambda text: Cluster.parse(text.decode()))

    def version(self) -> str:
        return self._version

    def run(self, task: Task, *inputs: Input) -> Outcome:
        """`inputs` is in the order of `task.inputs`."""
        parts = dict(zip(task.inputs, inputs, strict=True))
        outcome = functools.partial(Outcome, host=socket.gethostname(), process=os.getpid())
        run: Callable[..., dict[str, Any]] = self._replay if task.kind == "replay" else self._place
        try:
            return outcome("done", details=run(task.options, **parts))
        except WouldWaitError as error:
            return outcome("would wait", str(error))
        except NoFitError as error:
            return outcome("no fit", str(error))
        except (Error, MemoryError) as error:
            return outcome("failed", str(error))

    def _place(self, options: Mapping[str, Any], cluster: Input, job: Input) -> dict[str, Any]:
        read = Job(**json.loads(job.contents))
        return self._solver.place(self._cluster(cluster.contents), read, **options).details

    def _replay(
        self, options: Mapping[str, Any], cluster: Input, trace: Input, mix: Input | None = None
    ) -> dict[str, Any]:
        with ExitStack() as files:
            trace_path = files.enter_context(_as_file(trace))
            mix_path = files.enter_context(_as_file(mix)) if mix else None
            # A cell's key does not cover a config.json that the trace names.
            keys: dict[str, Any] = {**options, "mix": mix_path, "presets_only": True}
            read = self._cluster(cluster.contents)
            details = self._solver.replay(read, trace_path, **keys).details
        details["trace"]["source"] = trace.name
        details["settings"]["mix"] = mix.name if mix else None
        return details


@contextmanager
def _as_file(given: Input) -> Iterator[str]:
    """The path of a file in memory, which a killed worker does not leave behind."""
    with open(os.memfd_create("podfit"), "wb") as file:
        file.write(given.contents)
        file.flush()
        path = f"/proc/self/fd/{file.fileno()}"
        try:
            yield path
        except Error as error:
            error.args = (re.sub(rf"{re.escape(path)}\b", lambda _: given.name, str(error)),)
            raise
