"""The estimated time that placements save, for model jobs on generated clusters."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from itertools import product
from statistics import geometric_mean

from page.markdown import table
from page.runs import BASELINES, RIVALS, Bench, Row

PUBLISHED_SAVING = 18.7
NO_FIT = 3  # the program's exit status
HARDWARE = {"meta-roce": "7:1", "alibaba-hpn": "15:1"}
FIGURES = {"communication_seconds": "Exposed communication", "iteration_seconds": "Iteration"}
OURS = {"The default objective": (), "`--objective time`": ("--objective", "time")}
METHODS = OURS | {name: ("--policy", name, "--objective", "bytes") for name in BASELINES}
# The model, its ranks and its layout. Generated jobs would not do: they state no compute.
JOBS = (
    ("Mixtral-8x7B", 512, "--pp 4 --ep 8 --global-batch 1024"),
    ("Mixtral-8x22B", 1024, "--tp 2 --pp 8 --ep 8 --global-batch 2048"),
    ("Qwen3-235B-A22B", 1024, "--tp 2 --pp 8 --ep 32 --global-batch 2048"),
    ("Qwen3-235B-A22B", 4096, "--tp 2 --pp 8 --ep 32 --global-batch 8192"),
    ("DeepSeek-V3", 2048, "--pp 16 --ep 64 --global-batch 15360"),
    ("DeepSeek-V3", 8192, "--tp 2 --pp 16 --ep 64 --global-batch 16384"),
    ("Kimi-K2", 4096, "--pp 16 --ep 16 --global-batch 16384"),
)
CLUSTERS = (
    "--occupancy 20 --scatter 20 --slack 50",
    "--occupancy 30 --scatter 50 --slack 25",
    "--occupancy 50 --scatter 90 --slack 10",
)

# A case's `time_estimate` under each method that places it.
Estimates = dict[str, Row]


def cases(bench: Bench) -> Iterator[list[object]]:
    """The options that give each job on each cluster."""
    for seed, ((model, ranks, layout), state) in enumerate(product(JOBS, CLUSTERS)):
        folder = bench.build / "bench-results" / f"communication-{seed}"
        size = ("--shape", "mixtral-8x7b", "--ranks", ranks)  # That job only sizes the cluster.
        bench.podfit("generate", "--out", folder, *size, "--seed", seed, *state.split())
        job = ["--model", model, "--ranks", ranks, "--seq-len", 4096, *layout.split()]
        yield ["--cluster", folder / "cluster.json", *job]


def estimates(bench: Bench, case: Sequence[object], hardware: str) -> Estimates:
    words = [bench.build / "podfit", "place", *case, "--hardware", hardware]
    words += ["--backend", "cpu", "--threads", 2, "--format", "json"]
    found = {}
    for method, options in METHODS.items():
        run = subprocess.run([*map(str, words), *options], capture_output=True, check=False)
        if run.returncode == 0:
            found[method] = json.loads(run.stdout)["time_estimate"]
        elif run.returncode != NO_FIT or method in OURS:
            raise RuntimeError(f"{' '.join(run.args)}: {run.stderr.decode()}")
    return found


def saving(results: Sequence[Estimates], figure: str, ours: str, rivals: Sequence[str]) -> str:
    """Mean and worst, over the rival with the least `figure`, where not all of them would wait."""
    shares = [
        case[ours][figure] / min(placed)
        for case in results
        if (placed := [case[name][figure] for name in rivals if name in case])
    ]
    return f"{1 - geometric_mean(shares):.1%} ({1 - max(shares):.1%})" if shares else "would wait"


def communication(bench: Bench) -> str:
    inputs = list(cases(bench))
    runs = {
        ratio: [estimates(bench, case, name) for case in inputs] for name, ratio in HARDWARE.items()
    }
    columns = list(product(runs, FIGURES))
    header = [f"{FIGURES[figure]}, {ratio}" for ratio, figure in columns]
    tables = []
    for ours in OURS:
        lines = [
            [label, *(saving(runs[ratio], figure, ours, names) for ratio, figure in columns)]
            for label, names in RIVALS.items()
        ]
        tables.append(table([f"{ours}, against", *header], lines))
    note = (
        f"The mean saving on {len(inputs)} cases, and in brackets the worst. The published claim\n"
        f"is {PUBLISHED_SAVING}% of communication time, on unnamed baselines and hardware."
    )
    return "\n\n".join([*tables, note])
