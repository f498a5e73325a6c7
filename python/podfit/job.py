"""Jobs, as in docs/files.md."""

from __future__ import annotations

import os
from collections.abc import Mapping
from ctypes import c_char_p
from typing import Any, TypeAlias

from ._convert import JOB_ENCODER, Document, Path, c_json, c_path, read_document
from ._native import Sizes, api, decode, make
from .mesh import Layout

_PARALLEL_KEYS = ("tp", "cp", "pp", "vpp", "ep", "etp", "order")
_FRAMEWORK_KEYS = {"megatron_args": b"megatron", "torchtitan": b"torchtitan"}


class Job:
    """A job file's path or dict, or its keys: `Job(model="DeepSeek-V3", ranks=2048, pp=16, ...)`.

    Keys win over a dict's. `model` is a preset's name, or a config.json's path, folder or dict.
    `megatron_args=PATH` or `torchtitan=PATH` reads the framework's own file, and keys win over it.
    """

    def __init__(self, source: Document | Path | None = None, /, **keys: Any) -> None:
        if named := [key for key in _FRAMEWORK_KEYS if key in keys]:
            if source is not None or len(named) > 1:
                raise TypeError("give only one of a job, megatron_args and torchtitan")
            path = c_path(keys.pop(named[0]))
            framework = _FRAMEWORK_KEYS[named[0]]
            self._handle = make("job", api.job_read_framework, framework, path, _c_flags(keys))
        elif source is None or isinstance(source, Mapping):
            text = c_json(_merged(source or {}, keys), "job", JOB_ENCODER)
            self._handle = make("job", api.job_parse, text)
        elif keys:
            raise TypeError("a job's keys go with a dict, not with a path")
        else:
            self._handle = make("job", api.job_read, c_path(source))
        sizes = Sizes()
        api.job_layout(self._handle, sizes)
        order = None if sizes.order is None else decode(sizes.order)
        self._layout = Layout(sizes.ranks, sizes.tp, sizes.cp, sizes.pp, sizes.ep, sizes.etp, order)

    @property
    def ranks(self) -> int:
        return self._layout.ranks

    def __repr__(self) -> str:
        return f"<podfit.Job of {self.ranks} ranks>"


JobLike: TypeAlias = Job | Document | Path


def as_job(job: JobLike) -> Job:
    return job if isinstance(job, Job) else Job(job)


def _c_flags(keys: dict[str, Any]) -> Any:
    """Keys and their values in turn, as a command line spells them, up to a null pointer."""
    words = []
    for key, value in keys.items():
        if isinstance(value, Mapping):
            raise TypeError(f"beside a framework's file, {key} cannot be a dict")
        if isinstance(value, str | os.PathLike):
            words += [key.encode(), c_path(value)]
        elif value is not None:
            words += [key.encode(), JOB_ENCODER.encode(value).encode()]
    return (c_char_p * (len(words) + 1))(*words)


def _merged(source: Document, keys: dict[str, Any]) -> Document:
    parallel = {key: keys.pop(key) for key in _PARALLEL_KEYS if key in keys}
    job = {**source, **keys}
    if parallel:
        job["parallel"] = {**job.get("parallel", {}), **parallel}
    if isinstance(roles := job.get("roles"), list | tuple):
        job["roles"] = [_with_model(role) for role in roles]
    model = job.get("model")
    if isinstance(model, os.PathLike) or (isinstance(model, str) and _names_a_file(model)):
        is_folder = os.path.isdir(model)
        job["model"] = read_document(os.path.join(model, "config.json") if is_folder else model)
    return job


def _with_model(role: Any) -> Any:
    """A role whose job holds the contents of any config.json that it names."""
    if isinstance(role, Mapping) and isinstance(role.get("job"), Mapping):
        return {**role, "job": _merged(role["job"], {})}
    return role


def _names_a_file(model: str) -> bool:
    return model.endswith(".json") or os.path.isfile(os.path.join(model, "config.json"))
