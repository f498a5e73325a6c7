"""What the objectives that look at time take to solve, on jobs drawn at random."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from page.communication import NO_FIT
from page.markdown import table
from page.runs import BASELINES, SHARED, Bench, Row

DRAW = SHARED / "suite/draw.py"
SEED, COUNT = "fresh1", 200
OBJECTIVES = ("balanced", "time")
POLICIES = ("two-stage", *BASELINES)


def placed(bench: Bench, case: Path, *options: str) -> Row | None:
    """None where the job does not fit, or would wait."""
    words: list[str | Path] = [bench.build / "podfit", "place", "--cluster", case / "cluster.json"]
    words += ["--job", case / "job.json", "--backend", "cpu", "--threads", "1", "--format", "json"]
    run = subprocess.run(
        [*words, *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False
    )
    if run.returncode == NO_FIT:
        return None
    run.check_returncode()
    result: Row = json.loads(run.stdout)
    return result


def measure(bench: Bench, case: Path) -> dict[str, Row]:
    """By objective or policy."""
    runs = {name: placed(bench, case, "--objective", name) for name in ("bytes", *OBJECTIVES)}
    runs |= {name: placed(bench, case, "--policy", name) for name in POLICIES}
    return {name: run for name, run in runs.items() if run}


def loses(runs: dict[str, Row], objective: str) -> bool:
    seconds = {name: run["time_estimate"]["iteration_seconds"] for name, run in runs.items()}
    return any(seconds[objective] > 1.01 * seconds[name] for name in POLICIES if name in runs)


def objectives(bench: Bench) -> str:
    if not DRAW.is_file():
        return "Skipped: there is no suite to draw jobs from."
    folder = bench.build / "bench-results/objectives"
    subprocess.run([sys.executable, DRAW, SEED, str(COUNT), folder], check=True)
    cases = [runs for case in sorted(folder.iterdir()) if "bytes" in (runs := measure(bench, case))]
    lines = []
    for name in ("bytes", *OBJECTIVES):
        ratios = [runs[name]["solve_ms"] / runs["bytes"]["solve_ms"] for runs in cases]
        times = f"{median(ratios):.2f}", f"{max(ratios):.1f}", sum(ratio > 10 for ratio in ratios)
        lines.append([f"`{name}`", sum(loses(runs, name) for runs in cases), *times])
    header = [f"Objective, on {len(cases)} jobs", "Over 1% slower than a baseline"]
    return table([*header, "Solve time over `bytes`, median", "Worst", "Above 10"], lines)
