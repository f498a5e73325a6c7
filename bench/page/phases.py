"""Where the time goes at a million ranks."""

import json
import subprocess
from pathlib import Path
from timeit import repeat

from page.markdown import against, table
from page.runs import SHARED, Bench

CASE = SHARED / "suite/x4-kimi-1m"
REPEATS = 5
PHASES = {
    "reading": "Reading",
    "host": "The search, outside races",
    "races": "Races",
    "recount": "Recount",
    "bound": "Bound",
    "estimate": "Estimate of time",
    "printing": "Printing JSON",
}


def phase_ms(bench: Bench, threads: int) -> dict[str, float]:
    program = bench.build / "bench/micro/phases"
    words = [program, CASE / "cluster.json", CASE / "job.json", threads]
    return dict(json.loads(subprocess.check_output([*map(str, words)])))


def search_ms(program: Path, effort: str, threads: int) -> float:
    """The least time of a search that follows others, as the phases do."""
    words = [program, "bench", "--cases", CASE.parent, "--only", CASE.name, "--effort", effort]
    words += ["--threads", threads, "--backend", "cpu", "--repeats", REPEATS, "--format", "json"]
    return float(json.loads(subprocess.check_output([*map(str, words)]))["rows"][0]["least_ms"])


def command_ms(program: Path) -> float:
    words = [program, "place", "--cluster", CASE / "cluster.json", "--job", CASE / "job.json"]
    words += ["--objective", "bytes", "--effort", "normal", "--threads", 2, "--backend", "cpu"]
    return 1000 * min(
        repeat(lambda: subprocess.check_output([*map(str, words)]), number=1, repeat=REPEATS)
    )


def serial_ms(on_one: float, on_two: float) -> float:
    """By Amdahl's law."""
    if not on_one / 2 < on_two < on_one:
        raise RuntimeError(f"{on_one} ms on 1 thread and {on_two} on 2: this needs two idle cores")
    return 2 * on_two - on_one


def phases(bench: Bench) -> str:
    if not CASE.is_dir():
        return "Not run: the suite is absent."
    one, two = phase_ms(bench, 1), phase_ms(bench, 2)
    lines = [
        [name, f"{one[key]:.1f}", f"{two[key]:.1f}", f"{two[key] / sum(two.values()):.0%}"]
        for key, name in PHASES.items()
    ]
    shares = table(["x4 at `normal`", "ms on 1 thread", "On 2", "Share on 2"], lines)
    if not bench.older:
        return shares
    ours, older = bench.build / "podfit", bench.older
    older_serial = serial_ms(search_ms(older, "normal", 1), search_ms(older, "normal", 2))
    rows = [
        ("Serial time outside races", serial_ms(one["host"], two["host"]), older_serial, 0.15),
        ("`fast` on 1 thread", search_ms(ours, "fast", 1), search_ms(older, "fast", 1), 0.4),
        ("The whole command on 2", command_ms(ours), command_ms(older), 0.35),
    ]
    lines = [
        [name, f"{now:.1f}", f"{before:.1f}", against(now / before, target, 2)]
        for name, now, before, target in rows
    ]
    return shares + "\n\n" + table(["x4", "ms", "The older program", "Ratio"], lines)
