"""The keyword arguments of a search. The library checks them; docs/serve.md explains them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from ._convert import Path


class Progress(NamedTuple):
    rounds: int
    cost: int  # the best so far
    seconds: float


class Rules(TypedDict, total=False):
    keep: str | Sequence[str]
    within: str
    max_pods: int
    pins: Mapping[int, str]
    nodes: str | Sequence[str]


class CheckOptions(TypedDict, total=False):
    """The options that mean something with no search."""

    backend: Literal["auto", "cpu", "cuda", "reference"]
    rules: Rules | None
    device: str | None
    peak_tflops: float | None
    compute_efficiency: float | None
    hardware: str | Mapping[str, Any] | None
    aggregation: bool | None
    overlap: float | Mapping[str, float] | None


class Options(CheckOptions, total=False):
    policy: str
    effort: Literal["fast", "normal", "best", "max"] | None
    objective: Literal["balanced", "bytes", "time"]
    seed: int
    time_limit: float | None
    rounds: int | None
    starts: int | None
    in_order: bool
    # Seconds from the call. Unlike `time_limit`, it never makes a search longer.
    timeout: float | None
    # Called after each round, perhaps on another thread. What it raises ends the search.
    on_progress: Callable[[Progress], object] | None


class ReplayOptions(TypedDict, total=False):
    """A duration is seconds, or text such as "1.5h"."""

    columns: str | None
    mix: Path | None
    load: float
    queue: Literal["fcfs", "easy"]
    backfill_depth: int
    estimates: Literal["limits", "true"]
    policy: str
    effort: Literal["fast", "normal", "best", "max"] | None
    backend: Literal["auto", "cpu", "cuda", "reference"]
    seed: int
    slowdown: bool
    objective: Literal["balanced", "bytes", "time"]
    hardware: str | Mapping[str, Any] | None
    patience: float | str
    quotas: Mapping[str, int] | None
    mtbf: float | str | None
    repair_time: float | str | None
    checkpoint: Path | None
    # Called every few hundred jobs, with the jobs done as `rounds`.
    on_progress: Callable[[Progress], object] | None
