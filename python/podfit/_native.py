"""podfit.h through ctypes, which releases the GIL for each call."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import warnings
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any, NoReturn, TypedDict

from ._threads import between_forks
from .errors import DeviceError, Error, InputError, NoFitError, RuleError, WouldWaitError


class Nodes(ctypes.Structure):
    """`podfit_placement`."""

    _fields_ = (("nodes", POINTER(c_char_p)), ("tasks", c_size_t), ("ranks_per_node", c_int))


class Counts(ctypes.Structure):
    _fields_ = (("pods", c_int64), ("nodes", c_int64), ("free_devices", c_int64))


class Sizes(ctypes.Structure):
    """`podfit_layout`."""

    _fields_ = (
        *((name, c_int) for name in ("ranks", "tp", "cp", "pp", "ep", "etp")),
        ("order", c_char_p),
    )


class Arrays(ctypes.Structure):
    _fields_ = (
        ("items", c_int),
        ("places", c_int),
        ("distances", POINTER(c_int64)),
        ("flows", POINTER(c_int64)),
        ("edges", POINTER(c_int64)),
        ("edge_count", c_size_t),
        ("capacities", POINTER(c_int64)),
        ("linear_costs", POINTER(c_int64)),
    )


class Summary(ctypes.Structure):
    _fields_ = (
        ("cost", c_int64),
        ("rounds", c_int64),
        ("solve_ms", c_double),
        ("on_gpu", c_int),
        ("cancelled", c_int),
    )


ProgressCallback = ctypes.CFUNCTYPE(None, c_void_p, c_int64, c_int64, c_double)

_HANDLE = _ARRAY = c_void_p
_TEXT = c_char_p
_OUT = POINTER(c_void_p)
_NODES = POINTER(Nodes)

# The parameters of the functions that return a status.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "cluster_read": (_TEXT, _TEXT, _TEXT, _OUT),
    "cluster_parse": (_TEXT, _TEXT, _TEXT, _OUT),
    "cluster_warnings": (_HANDLE, POINTER(c_char_p)),
    "job_read": (_TEXT, _OUT),
    "job_read_framework": (_TEXT, _TEXT, POINTER(c_char_p), _OUT),
    "job_parse": (_TEXT, _OUT),
    "job_layout": (_HANDLE, POINTER(Sizes)),
    "problem_create": (POINTER(Arrays), _OUT),
    "problem_read": (_TEXT, _OUT),
    "problem_parse": (_TEXT, _OUT),
    "problem_cost": (_HANDLE, _ARRAY, c_size_t, POINTER(c_int64)),
    "request_solve": (_HANDLE, _TEXT, _OUT),
    "request_set_start_assignment": (_HANDLE, _ARRAY, c_size_t),
    "request_set_deadline": (_HANDLE, c_double),
    "request_set_progress": (_HANDLE, ProgressCallback, c_void_p),
    "request_warnings": (_HANDLE, POINTER(c_char_p)),
    "request_cancel": (_HANDLE,),
    "solver_create": (c_int, _OUT),
    "run": (_HANDLE, _HANDLE, _OUT),
    "run_batch": (_HANDLE, _ARRAY, c_size_t, _OUT),
    "result_summary": (_HANDLE, POINTER(Summary)),
    "result_placement": (_HANDLE, _NODES),
    "result_assignment": (_HANDLE, POINTER(POINTER(c_int)), POINTER(c_size_t)),
    "result_tenant": (_HANDLE, c_size_t, _OUT),
    "result_stored": (_HANDLE, _OUT),
    "result_json": (_HANDLE, _OUT),
}
# These lock a cluster or a job, which a fork would leave locked in the child.
_LOCKING_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "cluster_counts": (_HANDLE, POINTER(Counts)),
    "cluster_json": (_HANDLE, _OUT),
    "cluster_occupy_stored": (_HANDLE, _NODES, c_int, _TEXT, _OUT),
    "cluster_release": (_HANDLE, _HANDLE),
    "cluster_set_free": (_HANDLE, _TEXT, c_int, _ARRAY),
    "cluster_take_out_of_service": (_HANDLE, _TEXT),
    "request_place": (_HANDLE, _HANDLE, _TEXT, _OUT),
    "request_repair": (_HANDLE, _HANDLE, _NODES, _ARRAY, c_size_t, c_int, _TEXT, _OUT),
    "request_jointly": (_HANDLE, _ARRAY, _ARRAY, c_size_t, _TEXT, _OUT),
    "request_replay": (_HANDLE, _TEXT, _TEXT, _OUT),
    "request_set_start": (_HANDLE, _NODES),
    "evaluate": (_HANDLE, _HANDLE, _NODES, _TEXT, _OUT),
    "score": (_HANDLE, _HANDLE, _HANDLE, _NODES, c_size_t, _TEXT, _OUT),
}

_ERRORS: dict[int, Callable[[str], Exception]] = {
    2: InputError,
    3: NoFitError,
    4: WouldWaitError,
    5: functools.partial(RuleError, is_proven=True),
    6: RuleError,
    7: DeviceError,
    8: MemoryError,
}


def _library_path() -> str:
    beside = os.path.join(os.path.dirname(__file__), "libpodfit.so")
    return os.path.abspath(os.environ.get("PODFIT_LIBRARY") or beside)


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_library_path())
    except OSError as error:
        raise ImportError(f"{error}; install podfit's wheel, or set PODFIT_LIBRARY") from None
    library.podfit_message.restype = library.podfit_build_info.restype = c_char_p
    return library


def _check(status: int, *_: object) -> None:
    if status != 0:
        raise _ERRORS.get(status, Error)(decode(_library().podfit_message()))


class _Api:
    """`api.run` is `podfit_run`, but raises. The library is loaded when it is first needed."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("_"):
            raise AttributeError(name)
        function: Any = _library()[f"podfit_{name}"]
        if signature := _SIGNATURES.get(name) or _LOCKING_SIGNATURES.get(name):
            function.argtypes, function.errcheck = signature, _check
        else:  # It frees something.
            function.argtypes, function.restype = (_HANDLE,), None
        call: Callable[..., None] = (
            between_forks(function) if name in _LOCKING_SIGNATURES else function
        )
        setattr(self, name, call)
        return call


api = _Api()


class Handle(c_void_p):
    """Owns one of the library's objects, such as a "cluster", once a call has filled it."""

    def __init__(self, kind: str, address: int | None = None) -> None:
        super().__init__(address)
        self._free = getattr(api, f"{kind}_free")

    def __del__(self) -> None:
        if self.value is not None:
            self._free(self)

    def __reduce__(self) -> NoReturn:
        raise TypeError("this podfit object cannot be pickled; send its dict or path instead")


def make(kind: str, function: Callable[..., None], *arguments: object) -> Handle:
    """What `function` leaves in its last argument."""
    handle = Handle(kind)
    function(*arguments, handle)
    return handle


def decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def read_json(function: Callable[..., None], handle: Handle) -> dict[str, Any]:
    text = make("text", function, handle)
    document: dict[str, Any] = json.loads(ctypes.string_at(text))
    return document


class BuildInfo(TypedDict):
    version: str
    compiler: str
    cuda: str | None
    cuda_architectures: list[str]
    library: str


def build_info() -> BuildInfo:
    """What the library was built with. `cuda` is None if it has no GPU kernels."""
    info: BuildInfo = json.loads(_library().podfit_build_info())
    info["library"] = _library()._name
    return info


def pass_on_warnings(function: Callable[..., None], handle: Handle, stacklevel: int) -> None:
    lines = c_char_p()
    function(handle, lines)
    for line in decode(lines.value or b"").splitlines():
        warnings.warn(line, stacklevel=stacklevel + 1)
