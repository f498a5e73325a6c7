"""Prints where published layouts rank in `podfit plan`, for the table in docs/benchmarks.md.

It fails if one of them is missing from its ranking.
"""

import argparse
import json
import os
import subprocess
import tempfile
from typing import NamedTuple


class Run(NamedTuple):
    model: str
    ranks: int
    device: str
    preset: str
    layout: str
    batch_and_flags: str


DEEPEP = "--dispatcher deepep"
DUALPIPE = f"{DEEPEP} --dispatch-bytes 1.03125 --precision fp8 --schedule dualpipe"
LLAMA = "tp=8 pp=16 order=tp-cp-ep-pp-dp"
RUNS = [
    Run("DeepSeek-V3", 2048, "h800", "superpod", "pp=16 vpp=1 ep=64", f"15360 {DUALPIPE}"),
    Run("DeepSeek-V3", 1024, "h100", "superpod", "tp=2 pp=8 vpp=4 ep=64", f"8192 {DEEPEP}"),
    Run("DeepSeek-V3", 256, "gb200", "nvl72", "pp=4 vpp=4 ep=64", "4096"),
    Run("Mixtral-8x7B", 64, "h100", "superpod", "pp=4 vpp=8 ep=8", "256"),
    Run("Mixtral-8x22B", 128, "h100", "superpod", "tp=2 pp=8 vpp=7 ep=8", "256"),
    Run("Qwen3-235B-A22B", 256, "h100", "superpod", "tp=2 pp=8 vpp=4 ep=32", f"2048 {DEEPEP}"),
    Run("Qwen3-235B-A22B", 256, "gb200", "nvl72", "pp=8 vpp=3 ep=32", "8192"),
    Run("Kimi-K2", 2048, "h800", "superpod", "pp=16 vpp=2 ep=16", "16384 --activation-bytes 1"),
    Run("Kimi-K2", 256, "gb300", "nvl72", "pp=4 vpp=4 ep=64", "4096"),
    Run("Llama-3.1-405B", 8192, "h100", "meta-roce", LLAMA, "2048 --seq-len 8192"),
    Run("Llama-3.1-405B", 16384, "h100", "meta-roce", LLAMA, "2048 --seq-len 8192"),
    Run("Llama-3.1-405B", 16384, "h100", "meta-roce", f"{LLAMA} cp=16", "128 --seq-len 131072"),
]


def matches(parallel: dict[str, object], layout: str) -> bool:
    """Where a source does not give the virtual stages, any number will do."""
    wanted = {"tp": "1", "cp": "1", "ep": "1", "etp": "1"}
    wanted |= dict(item.split("=") for item in layout.split())
    return all(str(parallel[axis]) == size for axis, size in wanted.items())


def report(podfit: str, run: Run, folder: str) -> str:
    def output_of(line: str) -> bytes:
        return subprocess.check_output([podfit, *line.split()], cwd=folder)

    output_of(f"generate --out . --preset {run.preset} --ranks {run.ranks} --shape mixtral-8x7b")
    hardware = "deepseek-h800" if run.device == "h800" else run.preset
    layouts = json.loads(
        output_of(
            f"plan --cluster cluster.json --hardware {hardware} --device {run.device} "
            f"--model {run.model} --ranks {run.ranks} --global-batch {run.batch_and_flags} "
            "--top 100000 --format json"
        )
    )["layouts"]
    title = f"{run.model} on {run.ranks} {run.device}, {run.layout}"
    best = layouts[0]
    for rank, entry in enumerate(layouts, 1):
        if matches(entry["job"]["parallel"], run.layout):
            return (
                f"{title}: {rank} of {len(layouts)}, "
                f"{entry['iteration_seconds'] / best['iteration_seconds'] - 1:.1%} behind, "
                f"{entry['communication_seconds'] / entry['iteration_seconds']:.0%} exposed, "
                f"recompute {entry['job']['recompute']}, {entry['memory']['bytes'] / 2**30:.0f} GiB"
                f"\n  first: {best['job']['parallel']}, recompute {best['job']['recompute']}"
            )
    raise SystemExit(f"{title} is not in the ranking")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--podfit", default="build/podfit", type=os.path.abspath)
    podfit = parser.parse_args().podfit
    for run in RUNS:
        with tempfile.TemporaryDirectory() as folder:
            print(report(podfit, run, folder), flush=True)


if __name__ == "__main__":
    main()
