"""Places Mixture-of-Experts training jobs on the Pods of a shared cluster; see docs/python.md."""

from ._native import BuildInfo, build_info
from .cluster import Cluster, Lease
from .errors import DeviceError, Error, InputError, NoFitError, RuleError, WouldWaitError
from .job import Job
from .options import Options, Progress, ReplayOptions, Rules
from .problem import Problem
from .requests import (
    JointRequest,
    PlaceRequest,
    RepairRequest,
    ReplayRequest,
    Request,
    SolveRequest,
)
from .results import JointPlacement, Placement, Replay, Result, Solution
from .solver import Solver, evaluate, place, place_jointly, repair, replay, run, score, solve

__all__ = [
    "BuildInfo",
    "Cluster",
    "DeviceError",
    "Error",
    "InputError",
    "Job",
    "JointPlacement",
    "JointRequest",
    "Lease",
    "NoFitError",
    "Options",
    "PlaceRequest",
    "Placement",
    "Problem",
    "Progress",
    "RepairRequest",
    "Replay",
    "ReplayOptions",
    "ReplayRequest",
    "Request",
    "Result",
    "RuleError",
    "Rules",
    "Solution",
    "SolveRequest",
    "Solver",
    "WouldWaitError",
    "build_info",
    "evaluate",
    "place",
    "place_jointly",
    "repair",
    "replay",
    "run",
    "score",
    "solve",
]
