"""The rows of a sweep as CSV, and as a summary for people."""

from __future__ import annotations

import csv
import io
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._choices import shown

if TYPE_CHECKING:
    from ._run import Row

_BENCH_FIGURES = ("cost", "lower_bound", "best_fit_cost", "cross_pod_bytes", "pods_used", "ranks")
_BENCH_CLOCK = ("solve_ms", "backend", "threads")
# Of a replay's keys, these repeat its labels or describe its input.
_NOT_FIGURES = ("version", "policy", "trace", "settings", "timeline")
_SUMMARY_FIGURES = {
    "replay": ("cost", "cross_pod_bytes", "waiting_seconds.mean", "whole_pods_free"),
    "bench": ("cost", "pods_used", "clock.solve_ms"),
}
_MOST_SUMMARY_LINES = 40


def figures_of(kind: str, details: Mapping[str, Any]) -> dict[str, Any]:
    """Only those whose names start with `clock.` depend on the machine."""
    if not details:
        return {}
    if kind == "replay":
        figures = {key: value for key, value in details.items() if key not in _NOT_FIGURES}
        figures["synthetic"] = details["trace"]["synthetic"]
    else:
        figures = {key: details[key] for key in _BENCH_FIGURES}
        figures["clock"] = {key: details[key] for key in _BENCH_CLOCK}
    return dict(_flattened(figures))


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            yield prefix + key, value


def _keys_of(tables: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for table in tables for key in table))


def csv_text(rows: Sequence[Row]) -> str:
    labels, figures = _keys_of(row.labels for row in rows), _keys_of(row.figures for row in rows)
    text = io.StringIO()
    writer = csv.DictWriter(text, ["kind", *labels, "status", *figures, "message", "file"])
    writer.writeheader()
    for row in rows:
        file = f"cells/{row.file.name}" if row.file else None
        cells = {"kind": row.kind, "status": row.status, "message": row.message, "file": file}
        cells |= {**row.labels, **row.figures}
        writer.writerow({key: _csv_cell(value) for key, value in cells.items()})
    return text.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, dict | list):
        return shown(value)
    # An apostrophe keeps a spreadsheet from taking text for a formula.
    is_risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_risky else value


def printable(value: object) -> str:
    text = value if isinstance(value, str) else shown(value)
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def summary_text(rows: Sequence[Row]) -> str:
    kinds = dict.fromkeys(row.kind for row in rows)
    return "".join(_summary(kind, [row for row in rows if row.kind == kind]) for kind in kinds)


def _summary(kind: str, rows: Sequence[Row]) -> str:
    """A line for each choice of the labels that vary, with its means over the seeds."""
    varying = [
        key
        for key in _keys_of(row.labels for row in rows)
        if key != "seed" and len({shown(row.labels.get(key)) for row in rows}) > 1
    ]
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        labels = tuple(printable(row.labels.get(key, "")) for key in varying)
        groups.setdefault(labels, []).append(row)

    lines = [[*varying, "done", *_SUMMARY_FIGURES[kind]]]
    for labels, group in list(groups.items())[:_MOST_SUMMARY_LINES]:
        done = [row.figures for row in group if row.status == "done"]
        means = (_mean([figures[key] for figures in done]) for key in _SUMMARY_FIGURES[kind])
        lines.append([*labels, f"{len(done)}/{len(group)}", *means])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    formats = [f"{'<' if at < len(varying) else '>'}{width}" for at, width in enumerate(widths)]
    table = ["  ".join(map(format, line, formats)) for line in lines]
    if len(groups) > _MOST_SUMMARY_LINES:
        table.append(f"and {len(groups) - _MOST_SUMMARY_LINES:,} more")
    return "\n".join([f"{kind}: means over the seeds", *table, "\n"])


def _mean(values: list[float]) -> str:
    return f"{statistics.fmean(values):.4g}" if values else "-"
