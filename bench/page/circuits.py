"""Simulated iterations on optical circuits, against the fixed baselines."""

import csv
import json
import subprocess
import sys
from collections.abc import Sequence
from statistics import geometric_mean

from page.markdown import against, table
from page.runs import SHARED, Bench, Row

FABRIC = SHARED / "fabric"
RULES = ("uniform", "halving", "proportional")
PUBLISHED = 2.22
MEAN_TARGET, WORST_TARGET = 1.04, 1.2
# A model, its ranks and batch, the case whose cluster it runs on, and a usual layout.
PLANNED = (
    ("Mixtral-8x7B", 256, 512, "o4", {"pp": 4, "ep": 8}),
    ("Mixtral-8x22B", 512, 256, "o2", {"tp": 2, "etp": 1, "pp": 8, "ep": 8}),
    ("Qwen3-235B-A22B", 512, 512, "o3", {"tp": 2, "etp": 1, "pp": 8, "ep": 32}),
)

Figures = list[float | None]


def result(bench: Bench, *words: object) -> Row:
    found: Row = json.loads(
        bench.podfit(*words, "--backend", "cpu", "--threads", 2, "--format", "json")
    )
    return found


def gains(baselines: Row, seconds: float) -> Figures:
    return [None if baselines[rule] is None else baselines[rule] / seconds for rule in RULES]


def means(lines: Sequence[Figures]) -> Figures:
    columns = [[figure for figure in column if figure] for column in zip(*lines, strict=True)]
    return [geometric_mean(column) if column else None for column in columns]


def cells(figures: Figures) -> list[str]:
    return ["no path" if figure is None else f"{figure:.2f}" for figure in figures]


def fixed_layouts(bench: Bench, cases: dict[str, Row]) -> str:
    lines, ratios, figures = [], [], []
    for known in cases.values():
        words = ["circuits"]
        for name in ("cluster", "job", "hardware"):
            words += [f"--{name}", known["folder"] / f"{name}.json"]
        ours = result(bench, *words, "--time-limit", bench.circuit_seconds)
        fixed = result(bench, *words, "--time-limit", bench.circuit_seconds / 4, "--max-slots", 1)
        seconds = ours["iteration_seconds"]
        best = float(known["best_seconds"]) + float(known["best_late_seconds"])
        ratios.append((seconds + ours["late_seconds"]) / best)
        most = gains(ours["baselines"], ours["lower_bound_seconds"])[RULES.index("halving")]
        figures.append(
            [*gains(ours["baselines"], seconds), fixed["iteration_seconds"] / seconds, most]
        )
        ratio = against(ratios[-1], WORST_TARGET)
        lines.append([known["case"], f"{seconds:.3f}", ratio, *cells(figures[-1])])
    mean = against(geometric_mean(ratios), MEAN_TARGET)
    lines.append(["Geometric mean", "", mean, *cells(means(figures))])
    lines.append(["Published, over TopoOpt", "", "", "", f"{PUBLISHED}", "", "", ""])
    header = [f"Case, in {bench.circuit_seconds:g} s", "Seconds", "With late time, over the best"]
    header += [f"Speed-up over `{rule}`" for rule in RULES]
    return table([*header, "Over `--max-slots 1`", "The bound's over `halving`"], lines)


def chosen_layouts(bench: Bench, cases: dict[str, Row]) -> str:
    lines, figures = [], []
    for model, ranks, batch, case, layout in PLANNED:
        job = ["--cluster", cases[case]["folder"] / "cluster.json", "--model", model]
        job += ["--ranks", ranks, "--global-batch", batch, "--seq-len", 4096, "--top", 1]
        sizes = {"tp": 1, "cp": 1, "vpp": 1, "order": "tp-cp-ep-dp-pp"} | layout
        flags = [word for name, size in sizes.items() for word in (f"--{name}", size)]
        # A plan of the one layout gives it the recomputation and overlap that the rival may have.
        usual = bench.build / "bench-results/circuits-usual-job.json"
        usual.write_text(json.dumps(result(bench, "plan", *job, *flags)["layouts"][0]["job"]))
        baselines = result(bench, "circuits", *job[:2], "--job", usual, "--rounds", 0)["baselines"]
        seconds = result(bench, "plan", *job)["layouts"][0]["iteration_seconds"]
        figures.append(gains(baselines, seconds))
        lines.append([f"{model}, {ranks} ranks", f"{seconds:.3f}", *cells(figures[-1])])
    lines.append(["Geometric mean", "", *cells(means(figures))])
    header = [f"Over `{rule}` on a usual layout" for rule in RULES]
    return table(["With `plan`'s layout", "Seconds", *header], lines)


def circuits(bench: Bench) -> str:
    if not FABRIC.is_dir():
        return "Skipped: there are no optical cases."
    folder = bench.build / "bench-results/circuits"
    subprocess.run(
        [sys.executable, FABRIC / "cases.py", FABRIC / "cases.json", folder],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    with (FABRIC / "reference.csv").open() as file:
        cases: dict[str, Row] = {
            row["case"].partition("-")[0]: {**row, "folder": folder / row["case"]}
            for row in csv.DictReader(file)
            if row["case"].startswith("o")
        }
    return f"{fixed_layouts(bench, cases)}\n\n{chosen_layouts(bench, cases)}"
