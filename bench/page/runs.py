"""Run the benchmark programs, and read what they find."""

import csv
import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
PEERS = ("metis", "scotch", "mtkahypar")
YARDSTICK = "metis-recursive"
EFFORTS = ("fast", "normal", "best")
BASELINES = ("first-fit", "best-fit", "kueue", "slurm-tree", "slurm-block", "arnold")
RIVALS: dict[str, tuple[str, ...]] = {f"`{name}`": (name,) for name in BASELINES}
RIVALS["The best of these on each case"] = BASELINES

Row = dict[str, Any]


@dataclass(frozen=True)
class Results:
    """The rows of one run, by case and then by method."""

    cases: dict[str, dict[str, Row]]
    machine: Row
    folder: Path


@dataclass(frozen=True)
class Bench:
    build: Path
    older: Path | None = None
    circuit_seconds: float = 20

    @property
    def suite(self) -> Path | None:
        return SHARED / "suite" if (SHARED / "suite").is_dir() else None

    @property
    def main_cases(self) -> list[str]:
        return ["--cases", str(self.suite)] if self.suite else ["--family", "moe"]

    def podfit(self, *words: object) -> bytes:
        """What the program prints."""
        return subprocess.check_output([self.build / "podfit", *map(str, words)])

    def run(
        self, name: str, options: Sequence[str], peers: Sequence[str] = (), threads: int = 2
    ) -> Results:
        folder = self.build / "bench-results" / name
        program = [str(self.build / "podfit"), "bench"]
        if peers:
            program = [str(self.build / "bench/peers/bench_with_peers"), "--python", sys.executable]
            program += ["--peer", ",".join(peers)]
        command = [*program, "--threads", str(threads), "--out", str(folder), *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        document = json.loads((folder / "results.json").read_text())
        if not document["complete"]:
            raise KeyboardInterrupt
        cases: dict[str, dict[str, Row]] = {}
        for row in document["rows"]:
            cases.setdefault(row["case"], {})[row["method"]] = row
        return Results(cases, document["machine"], folder)

    @cached_property
    def efforts(self) -> Results:
        options = [*self.main_cases, "--effort", ",".join(EFFORTS)]
        return self.run("efforts", options, (YARDSTICK, *PEERS))

    @cached_property
    def published_peers(self) -> dict[str, int]:
        """For each case of the suite, the lowest cost that its own file gives for a peer."""
        if not self.suite:
            return {}
        with (self.suite / "reference.csv").open() as file:
            return {
                row["case"]: min(int(row[peer]) for peer in PEERS) for row in csv.DictReader(file)
            }

    def solve(self, problem: Path, seconds: float) -> int:
        options = ("--time-limit", seconds, "--threads", 2, "--backend", "cpu", "--format", "json")
        return int(json.loads(self.podfit("solve", problem, *options))["cost"])
