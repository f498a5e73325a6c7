"""The cells of a sweep. Each has its inputs by value, so that any machine can run it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from .._native import build_info


def digest_of(document: object) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Input:
    """A trace or a mix as it is in its file, or a cluster or a job as self-contained JSON."""

    name: str  # for results and messages
    contents: bytes = field(repr=False)

    @cached_property
    def digest(self) -> str:
        return digest_of([self.name, hashlib.sha256(self.contents).hexdigest()])


@dataclass(frozen=True)
class Task:
    """All that decides a result. It is small, since it knows its inputs by their digests."""

    kind: str  # "replay" or "bench"
    inputs: Mapping[str, str]  # by their part: "cluster", "job", "trace" or "mix"
    options: Mapping[str, Any]
    version: str = field(default_factory=lambda: build_info()["version"])

    @cached_property
    def key(self) -> str:
        return digest_of([self.version, self.kind, self.inputs, self.options])[:32]


@dataclass(frozen=True)
class Cell:
    labels: Mapping[str, Any]  # its value of each key, as the sweep file has it
    task: Task


@dataclass(frozen=True)
class Grid:
    cells: list[Cell]
    inputs: Mapping[str, Input]  # by digest
    files: Set[Path]  # that were read for it


@dataclass(frozen=True)
class Outcome:
    status: str  # "done", "no fit", "would wait" or "failed"
    message: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    host: str = ""
    process: int = 0
