"""The solver, and the functions that share one."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterable, Sequence
from threading import Event
from typing import TYPE_CHECKING, TypeVar

from ._convert import Path, c_int, c_json
from ._matrices import Matrix
from ._native import Handle, Nodes, api, make
from ._threads import interruptibly
from .cluster import ClusterLike, as_cluster
from .errors import Error, InputError
from .job import JobLike, as_job
from .options import CheckOptions, Options, ReplayOptions, Rules
from .problem import Capacities, Problem, ProblemLike
from .requests import (
    Inputs,
    JointRequest,
    PlaceRequest,
    RepairRequest,
    ReplayRequest,
    Request,
    Search,
    SolveRequest,
)
from .results import (
    JointPlacement,
    Placement,
    PlacementLike,
    Replay,
    Result,
    Solution,
    as_nodes,
    as_stored,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

R = TypeVar("R", bound=Result)
T = TypeVar("T")


class _SolverHandle(Handle):
    """A fork copies a solver without its threads, so the child can neither use nor free it."""

    def __init__(self, threads: int) -> None:
        self.process = os.getpid()
        super().__init__("solver")
        api.solver_create(threads, self)

    def __del__(self, process_now: Callable[[], int] = os.getpid) -> None:
        if self.process == process_now():
            super().__del__()


class Solver:
    """Keeps threads and the GPU's buffers between calls. 0 threads means one for each core.

    Threads may share one, and take turns. Once a call's `cancel` event is set, it returns its best
    result so far. Ctrl-C raises KeyboardInterrupt, and the solver can be used again.
    """

    def __init__(self, threads: int = 0) -> None:
        self._threads = c_int(threads, "threads")
        self._handle: _SolverHandle | None = None

    def _started(self) -> Handle:
        handle = self._handle
        if handle is None or handle.process != os.getpid():
            handle = self._handle = _SolverHandle(self._threads)
        return handle

    def close(self) -> None:
        """Frees the threads and buffers. A later call starts them again."""
        self._handle = None

    def __enter__(self) -> Solver:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run_alone(self, request: Request[R], cancel: Event | None) -> R:
        solver, search = self._started(), request._prepare(Inputs())
        result = interruptibly(
            lambda: make("result", api.run, solver, search.handle), search.cancel, cancel
        )
        search.raise_from_callback()
        return search.wrap(result)

    def place(
        self,
        cluster: ClusterLike,
        job: JobLike,
        *,
        start: PlacementLike | None = None,
        cancel: Event | None = None,
        **options: Unpack[Options],
    ) -> Placement:
        """Chooses a node for each task.

        If `start` is feasible, the result costs no more, unless `start` is over 1% slower than a
        baseline.
        """
        return self._run_alone(PlaceRequest(cluster, job, start=start, **options), cancel)

    def solve(
        self,
        flows: Matrix | ProblemLike,
        distances: Matrix | None = None,
        *,
        capacities: Capacities | None = None,
        linear_costs: Matrix | None = None,
        scale: float | None = None,
        distance_scale: float | None = None,
        start: Solution | Sequence[int] | None = None,
        cancel: Event | None = None,
        **options: Unpack[Options],
    ) -> Solution:
        """Solves a `Problem`, or the one that these arguments make."""
        if not isinstance(flows, Problem):
            flows = Problem(
                flows,
                distances,
                capacities=capacities,
                linear_costs=linear_costs,
                scale=scale,
                distance_scale=distance_scale,
            )
        elif any(
            part is not None
            for part in (distances, capacities, linear_costs, scale, distance_scale)
        ):
            raise TypeError("a Problem states the whole problem")
        return self._run_alone(SolveRequest(flows, start=start, **options), cancel)

    def repair(
        self,
        cluster: ClusterLike,
        job: JobLike,
        placement: PlacementLike,
        failed: str | Iterable[str] = (),
        *,
        max_moves: int = 0,
        cancel: Event | None = None,
        **options: Unpack[Options],
    ) -> Placement:
        """Moves the tasks of nodes that are `failed` or out of service, and `max_moves` more.

        `failed` is one name or a list of names, not a hostlist.
        """
        request = RepairRequest(cluster, job, placement, failed, max_moves=max_moves, **options)
        return self._run_alone(request, cancel)

    def place_jointly(
        self,
        cluster: ClusterLike,
        jobs: Iterable[JobLike | tuple[JobLike, Rules]],
        *,
        cancel: Event | None = None,
        **options: Unpack[Options],
    ) -> JointPlacement:
        """Places several jobs with no overlap. One with rules is given as `(job, rules)`."""
        return self._run_alone(JointRequest(cluster, jobs, **options), cancel)

    def replay(
        self,
        cluster: ClusterLike,
        trace: Path,
        *,
        cancel: Event | None = None,
        **options: Unpack[ReplayOptions],
    ) -> Replay:
        """Plays a job log against the cluster, which is left as it is."""
        return self._run_alone(ReplayRequest(cluster, trace, **options), cancel)

    def run(
        self, requests: Iterable[Request[R]], *, cancel: Event | None = None
    ) -> list[R | Error]:
        """Runs a batch. Each request gets what it would get alone: its result, or its error."""
        solver, inputs = self._started(), Inputs()
        # The list keeps the requests alive, since `inputs` knows their parts by identity.
        members = list(requests)
        for member in members:
            if not isinstance(member, Request):
                kind = type(member).__name__
                raise TypeError(f"run takes requests like PlaceRequest(cluster, job), not a {kind}")
        prepared = [_or_error(request._prepare, inputs) for request in members]
        searches = [search for search in prepared if isinstance(search, Search)]

        def run_all() -> list[Handle]:
            handles = (ctypes.c_void_p * len(searches))(*(search.handle for search in searches))
            return _results(len(searches), api.run_batch, solver, handles, len(searches))

        def cancel_all() -> None:
            for search in searches:
                search.cancel()

        results = iter(interruptibly(run_all, cancel_all, cancel))
        for search in searches:
            search.raise_from_callback()
        return [
            search if isinstance(search, Error) else _or_error(search.wrap, next(results))
            for search in prepared
        ]

    def score(
        self,
        cluster: ClusterLike,
        job: JobLike,
        placements: Iterable[PlacementLike],
        **options: Unpack[CheckOptions],
    ) -> list[Placement | Error]:
        """`evaluate` for many placements of one job. Each gets its result, or its error."""
        solver, cluster, job = self._started(), as_cluster(cluster), as_job(job)
        given = [_or_error(as_nodes, placement) for placement in placements]
        sound = [nodes for nodes in given if isinstance(nodes, Nodes)]
        inputs = (cluster._handle, job._handle, (Nodes * len(sound))(*sound), len(sound))
        text, layout = c_json(options, "options"), job._layout
        results = iter(
            interruptibly(lambda: _results(len(sound), api.score, solver, *inputs, text))
        )
        return [
            nodes if isinstance(nodes, Error) else _or_error(Placement, next(results), layout)
            for nodes in given
        ]


def _or_error(work: Callable[..., T], *arguments: object) -> T | Error:
    try:
        return work(*arguments)
    except Error as error:
        return error.with_traceback(None)
    except TypeError as error:
        return InputError(str(error))


def _results(count: int, function: Callable[..., None], *arguments: object) -> list[Handle]:
    addresses = (ctypes.c_void_p * count)()
    function(*arguments, addresses)
    return [Handle("result", address) for address in addresses]


def evaluate(
    cluster: ClusterLike, job: JobLike, placement: PlacementLike, **options: Unpack[CheckOptions]
) -> Placement:
    """Checks a placement and counts its cost. One that breaks a rule raises RuleError."""
    cluster, job = as_cluster(cluster), as_job(job)
    nodes, stored = as_stored(placement)
    inputs = (cluster._handle, job._handle, nodes, c_json({**options, "stored": stored}, "options"))
    return Placement(interruptibly(lambda: make("result", api.evaluate, *inputs)), job._layout)


_shared = Solver()
place = _shared.place
solve = _shared.solve
repair = _shared.repair
place_jointly = _shared.place_jointly
replay = _shared.replay
run = _shared.run
score = _shared.score
