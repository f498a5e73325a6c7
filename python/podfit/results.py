"""What the calls return. The long parts are fetched from the library when they are first read."""

from __future__ import annotations

import ctypes
import importlib
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar, TypeAlias

from ._convert import Document, Path, c_int, c_texts, read_document
from ._native import Handle, Nodes, Summary, api, decode, make, read_json
from ._threads import interruptibly
from .errors import InputError
from .mesh import Layout, match_processes


class Result:
    """A cost, and how the search went. It can be pickled."""

    _FETCHED: ClassVar[tuple[str, ...]] = ()

    def __init__(self, handle: Handle) -> None:
        summary = Summary()
        api.result_summary(handle, summary)
        self._handle = handle
        self.cost: int = summary.cost
        self.rounds: int = summary.rounds
        self.solve_ms: float = summary.solve_ms
        self.backend: str = "cuda" if summary.on_gpu else "cpu"
        self.cancelled: bool = bool(summary.cancelled)

    @cached_property
    def details(self) -> dict[str, Any]:
        """What the command prints with `--format json`, such as `lower_bound`."""
        return interruptibly(lambda: read_json(api.result_json, self._handle))

    def __getstate__(self) -> dict[str, Any]:
        fetched = {name: getattr(self, name) for name in ("details", *self._FETCHED)}
        return {**vars(self), **fetched, "_handle": None}

    def __repr__(self) -> str:
        return f"<podfit.{type(self).__name__} of cost {self.cost}>"


class Solution(Result):
    """The answer to a general problem."""

    _FETCHED = ("assignment",)

    @cached_property
    def assignment(self) -> list[int]:
        """The place of each item."""
        first, items = ctypes.POINTER(ctypes.c_int)(), ctypes.c_size_t()
        api.result_assignment(self._handle, first, items)
        return list(first[: items.value])


class Placement(Result):
    """Where a job runs. Task t is the ranks from `t * ranks_per_node`, and runs on `nodes[t]`."""

    _FETCHED = ("nodes", "_stored")

    def __init__(self, handle: Handle, layout: Layout) -> None:
        super().__init__(handle)
        self._layout = layout
        self.ranks: int = layout.ranks
        self.ranks_per_node: int = self._view().ranks_per_node

    def _view(self) -> Nodes:
        view = Nodes()
        api.result_placement(self._handle, view)
        return view

    @cached_property
    def nodes(self) -> list[str]:
        view = self._view()
        return decode(b"\0".join(view.nodes[: view.tasks])).split("\0")

    @cached_property
    def _stored(self) -> dict[str, Any]:
        return read_json(api.result_stored, self._handle)

    @property
    def hosts(self) -> list[str]:
        """The node of each rank."""
        return [node for node in self.nodes for _ in range(self.ranks_per_node)][: self.ranks]

    @property
    def roles(self) -> list[dict[str, Any]]:
        """For a job with roles, the `name`, `first_rank`, `ranks` and `nodes` of each."""
        return list(self.details.get("roles", []))

    def process_ranks(self, hosts: Sequence[str]) -> list[int]:
        """For each of the job's ranks, the process to play it. Process p runs on `hosts[p]`."""
        return match_processes(self.hosts, hosts)

    def mesh_shape(self, *, experts: bool = False) -> dict[str, int]:
        """The sizes of pp, dp, cp and tp, or of pp, edp, ep and etp, the outermost first."""
        return self._layout.mesh_shape(experts)

    def rank_tensor(
        self,
        shape: Mapping[str, int] | Sequence[int] | None = None,
        *,
        hosts: Sequence[str] | None = None,
    ) -> Any:
        """The `torch.Tensor` for a DeviceMesh of this shape, by default `mesh_shape()`.

        Give `hosts`, as for `process_ranks`, if the launcher did not follow this placement's order.
        """
        shape = self.mesh_shape() if shape is None else shape
        sizes = tuple(shape.values() if isinstance(shape, Mapping) else shape)
        if math.prod(sizes) != self.ranks or min(sizes, default=0) < 1:
            raise InputError(f"a mesh of the shape {sizes} is not one of {self.ranks} ranks")
        ranks = range(self.ranks) if hosts is None else self.process_ranks(hosts)
        torch = importlib.import_module("torch")
        return torch.tensor(ranks, dtype=torch.int, device="cpu").reshape(sizes)


class JointPlacement(Result):
    """Several jobs on one cluster. `cost` is their total, and `placements` is in their order."""

    def __init__(self, handle: Handle, layouts: Iterable[Layout]) -> None:
        super().__init__(handle)
        self.placements: list[Placement] = [
            Placement(make("result", api.result_tenant, handle, index), layout)
            for index, layout in enumerate(layouts)
        ]


class Replay(Result):
    """What became of a trace's jobs. `details` has the figures, unless it was `cancelled`."""

    def __init__(self, handle: Handle) -> None:
        super().__init__(handle)
        # The sum may pass the 64 bits that the summary has for it.
        self.cost = self.details.get("cost", 0)


# A result, a node's name for each task, or a placement file's dict or path.
PlacementLike: TypeAlias = Placement | Sequence[str] | Document | Path


def as_stored(placement: PlacementLike) -> tuple[Nodes, dict[str, Any]]:
    """Its nodes, and what else it remembers."""
    if isinstance(placement, str | PathLike):
        placement = read_document(placement)
    document = placement._stored if isinstance(placement, Placement) else placement
    stored = {}
    if isinstance(document, Mapping):
        stored = {key: document[key] for key in ("devices", "remembered") if key in document}
    return as_nodes(placement), stored


def as_nodes(placement: PlacementLike) -> Nodes:
    if isinstance(placement, Placement):
        placement = {"nodes": placement.nodes, "ranks_per_node": placement.ranks_per_node}
    elif isinstance(placement, str | PathLike):
        placement = read_document(placement)
    elif not isinstance(placement, Mapping):
        placement = {"nodes": placement}
    if isinstance(placement.get("nodes"), str | None):
        raise InputError("placement: 'nodes' must list a node for each task")
    try:
        names = c_texts(placement["nodes"])
        size = c_int(placement.get("ranks_per_node") or 0, "ranks_per_node")
    except TypeError as error:
        raise InputError(f"placement: {error}") from None
    return Nodes(names, len(names), size)
