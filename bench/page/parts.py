"""Each part of the page: what it runs, and how it is summed up."""

import csv
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from math import inf
from statistics import fmean, geometric_mean

from page.circuits import circuits
from page.communication import communication
from page.markdown import against, table
from page.objectives import objectives
from page.phases import phases
from page.replays import real_trace, replay_speed, synthetic_trace
from page.runs import BASELINES, EFFORTS, PEERS, RIVALS, SHARED, YARDSTICK, Bench, Results, Row

# Geometric mean, worst case, against the best peer, and time over METIS.
TARGETS = {
    "fast": (1.05, None, 1.02, 1),
    "normal": (1.02, 1.05, 1, 5),
    "best": (1.005, 1.02, 1, 200),
}
# For each number of parts and effort: the mean cut over Mt-KaHyPar's, and time over METIS.
CUT_TARGETS = {
    (2, "normal"): (1.04, 5),
    (2, "best"): (1.005, None),
    (8, "normal"): (None, None),
    (8, "best"): (1, None),
    (64, "normal"): (None, None),
    (64, "best"): (1, None),
}
LARGE_RANKS = 8192
ONCE = ("--warmup", "0", "--repeats", "1")
ALL_POLICIES = ("--policy", ",".join(("search", "two-stage", *BASELINES)), "--effort", "normal")
PUBLISHED_SAVING = 35.9


def least_cost(rows: dict[str, Row], methods: Iterable[str]) -> int:
    return min(int(rows[method]["cost"]) for method in methods if rows[method]["cost"] is not None)


def best_peer(bench: Bench, case: str) -> int:
    here = least_cost(bench.efforts.cases[case], PEERS)
    return min(here, bench.published_peers.get(case, here))


def over_metis(rows: dict[str, Row], effort: str) -> float:
    return float(rows[effort]["median_ms"] / rows[YARDSTICK]["median_ms"])


def efforts(bench: Bench) -> str:
    cases, machine = bench.efforts.cases, bench.efforts.machine
    large = [rows for rows in cases.values() if rows["fast"]["ranks"] >= LARGE_RANKS]
    lines = []
    for effort, (mean, worst, peer, time) in TARGETS.items():
        ratios = [rows[effort]["ratio"] for rows in cases.values()]
        over_peer = max(
            rows[effort]["cost"] / best_peer(bench, case) for case, rows in cases.items()
        )
        lines.append(
            [
                f"`{effort}`",
                against(geometric_mean(ratios), mean),
                against(max(ratios), worst),
                against(over_peer, peer),
                against(max(over_metis(rows, effort) for rows in large), time, 2),
            ]
        )
    for name in PEERS:
        ratios = [rows[name]["ratio"] for rows in cases.values() if rows[name]["ratio"]]
        times = [over_metis(rows, name) for rows in large if rows[name]["median_ms"]]
        label = name if len(ratios) == len(cases) else f"{name}, on {len(ratios)} cases"
        lines.append(
            [label, f"{geometric_mean(ratios):.3f}", f"{max(ratios):.3f}", "", f"{max(times):.0f}"]
        )
    header = [
        "Method",
        "Geometric mean",
        "Worst case",
        "Over the best peer, worst",
        "Time over METIS, worst",
    ]
    source = (
        "the suite" if bench.suite else "the family `moe`, over the lowest cost here (no suite)"
    )
    return (
        f"podfit {machine['podfit']} with two threads on {machine['cpu']},\n"
        f"{machine['date'][:10]}. The {len(cases)} cases of {source}.\n\n{table(header, lines)}"
    )


def cases(bench: Bench) -> str:
    lines, lost = [], []
    for case, rows in bench.efforts.cases.items():
        peer = best_peer(bench, case)
        base = rows["best"]["best_known"] or least_cost(rows, rows)
        lines.append(
            [
                case,
                *(f"{rows[effort]['ratio']:.4f}" for effort in EFFORTS),
                f"{peer / base:.4f}",
                *(f"{rows[method]['median_ms']:,.1f}" for method in (*EFFORTS, YARDSTICK)),
            ]
        )
        lost += [f"{case} at `{effort}`" for effort in EFFORTS if rows[effort]["cost"] > peer]
    header = ["Case", *EFFORTS, "Best peer", *(f"{name} ms" for name in (*EFFORTS, "METIS"))]
    return f"{table(header, lines)}\n\nA peer wins on: {', '.join(lost) or 'no case'}."


def bound(bench: Bench) -> str:
    rows = [rows["normal"] for rows in bench.efforts.cases.values()]
    gaps = [row["cost"] / row["lower_bound"] if row["lower_bound"] else inf for row in rows]
    proven = sum(row["proven"] for row in rows)
    time = max(row["bound_ms"] / row["median_ms"] for row in rows)
    header = [
        "Effort",
        "Cost over bound, geometric mean",
        "Worst",
        "Proven optimal",
        "Time over the search's, worst",
    ]
    line = [
        "`normal`",
        against(geometric_mean(gaps), 1.15),
        f"{max(gaps):.3f}",
        proven,
        against(time, 1, 2),
    ]
    return table(header, [line])


def no_grid(bench: Bench) -> str:
    results = bench.run("no-grid", ["--family", "no-grid", "--effort", "normal,best", *ONCE], PEERS)
    lines = [
        [
            case,
            against(rows["normal"]["cost"] / least_cost(rows, ("metis", "scotch")), 1),
            against(rows["best"]["cost"] / rows["mtkahypar"]["cost"], 1),
            *(f"{rows[method]['median_ms']:,.0f}" for method in ("normal", "best", *PEERS)),
        ]
        for case, rows in results.cases.items()
    ]
    header = ["Case", "normal over METIS and Scotch", "best over Mt-KaHyPar"]
    return table([*header, *(f"{name} ms" for name in ("normal", "best", *PEERS))], lines)


def cuts(bench: Bench) -> str:
    family, peer = ["--family", "cuts"], "mtkahypar-quality"
    # METIS has one thread, and the quick methods need repeats to be timed well.
    quick = bench.run("cuts-quick", [*family, "--effort", "normal"], [YARDSTICK], threads=1)
    slow = bench.run("cuts-slow", [*family, "--effort", "best", *ONCE], [peer], threads=1)
    cases = {case: rows | slow.cases[case] for case, rows in quick.cases.items()}
    lines = []
    for (parts, effort), (cut, time) in CUT_TARGETS.items():
        chosen = [rows for case, rows in cases.items() if case.endswith(f"-in-{parts}")]
        ratios = [rows[effort]["cost"] / rows[peer]["cost"] for rows in chosen]
        times = [over_metis(rows, effort) for rows in chosen]
        lines.append(
            [
                f"{parts} parts, `{effort}`",
                against(geometric_mean(ratios), cut),
                f"{max(ratios):.3f}",
                against(geometric_mean(times), time, 1),
                against(max(times), time, 1),
            ]
        )
    return table(["Cut", "Over Mt-KaHyPar, mean", "Worst", "Time over METIS, mean", "Worst"], lines)


def scaling(bench: Bench) -> str:
    results = bench.run("scaling", ["--family", "scaling", "--effort", "normal", "--repeats", "7"])
    rows = [rows["normal"] for rows in results.cases.values()]
    growth = [["", ""]] + [
        [against(large[key] / small[key], 12, 1) for key in ("median_ms", "peak_bytes")]
        for small, large in pairwise(rows)
    ]
    lines = [
        [
            f"{row['ranks']:,}",
            f"{row['median_ms']:.1f}",
            time,
            f"{row['peak_bytes'] / 1e6:.1f}",
            memory,
        ]
        for row, (time, memory) in zip(rows, growth, strict=True)
    ]
    return table(["Ranks", "ms at `normal`", "Growth", "Peak MB", "Growth"], lines)


def saving(results: Results, ours: str, rivals: Sequence[str]) -> str:
    """Over the rival with the least cost, on the cases where not all of them would wait."""
    shares = [
        rows[ours]["cost"] / min(placed)
        for rows in results.cases.values()
        if (placed := [rows[name]["cost"] for name in rivals if rows[name]["cost"] is not None])
    ]
    return f"{100 * (1 - geometric_mean(shares)):.1f}%"


def baselines(bench: Bench) -> str:
    results = bench.run("baselines", [*bench.main_cases, *ALL_POLICIES, *ONCE])
    lines: list[list[object]] = []
    for label, names in RIVALS.items():
        savings = (saving(results, ours, names) for ours in ("normal", "two-stage"))
        statuses = ({rows[name]["status"] for name in names} for rows in results.cases.values())
        lines.append([label, *savings, sum(each == {"would wait"} for each in statuses)])
    claim = "The published claim, in cross-Pod bytes over unnamed baselines"
    lines.append([claim, "", f"{PUBLISHED_SAVING}%", ""])
    return table(["Baseline", "Saving of `search`", "Saving of `two-stage`", "Would wait"], lines)


def exact(bench: Bench) -> str:
    small = "s1*,s2*,s3*" if bench.suite else "mixtral-8x7b*"
    results = bench.run(
        "exact", [*bench.main_cases, "--only", small, "--effort", "normal"], ["highs"]
    )
    lines = [
        [
            case,
            f"{rows['normal']['cost'] / rows['highs']['cost']:.4f}",
            *(f"{rows[method]['median_ms']:,.1f}" for method in ("normal", "highs")),
        ]
        for case, rows in results.cases.items()
    ]
    return table(["Case", "normal over HiGHS", "normal ms", "HiGHS ms (it stops at 10,000)"], lines)


def qaplib(bench: Bench) -> str:
    folder = SHARED / "data/qaplib"
    if not folder.is_dir():
        return "Not run: the QAPLIB files are absent."
    with (folder / "best-known.csv").open() as file:
        known = {row["name"]: int(row["value"]) for row in csv.DictReader(file)}
    gaps = {
        name: 100 * (bench.solve(folder / f"{name}.dat", 2) / value - 1)
        for name, value in known.items()
    }
    worst = max(gaps, key=gaps.__getitem__)
    reached = sum(gap <= 0 for gap in gaps.values())
    line = [
        len(gaps),
        against(fmean(gaps.values()), 0.7, 2),
        reached,
        f"{gaps[worst]:.2f} ({worst})",
    ]
    return table(["Instances", "Mean gap, %", "At the best known", "Worst gap, %"], [line])


PARTS: dict[str, Callable[[Bench], str]] = {
    "efforts": efforts,
    "cases": cases,
    "bound": bound,
    "no-grid": no_grid,
    "cuts": cuts,
    "baselines": baselines,
    "communication": communication,
    "objectives": objectives,
    "circuits": circuits,
    "exact": exact,
    "scaling": scaling,
    "phases": phases,
    "qaplib": qaplib,
    "real-trace": real_trace,
    "synthetic-trace": synthetic_trace,
    "replay-speed": replay_speed,
}
