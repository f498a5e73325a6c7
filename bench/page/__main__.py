"""Print parts of the benchmark page, and with --write put them in it."""

import argparse
import shutil
from pathlib import Path

from page.markdown import with_part
from page.parts import PARTS
from page.runs import ROOT, Bench


def write(name: str, text: str, bench: Bench) -> None:
    page = ROOT / "docs/benchmarks.md"
    draft = page.with_suffix(".draft")
    draft.write_text(with_part(page.read_text(), name, text))
    draft.replace(page)
    if name == "efforts":
        (ROOT / "docs/figures").mkdir(exist_ok=True)
        for plot in bench.efforts.folder.glob("*.svg"):
            shutil.copy(plot, ROOT / "docs/figures")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--older", type=Path, help="a podfit to compare the phases with")
    parser.add_argument(
        "--circuit-seconds", type=float, default=Bench.circuit_seconds, help="for an optical case"
    )
    parser.add_argument("--write", action="store_true")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is named {min(unknown)}; the parts are {', '.join(PARTS)}")
    bench = Bench(arguments.build, arguments.older, arguments.circuit_seconds)
    for name in arguments.parts or PARTS:
        text = PARTS[name](bench)
        print(text, end="\n\n", flush=True)
        if arguments.write:
            write(name, text, bench)


main()
