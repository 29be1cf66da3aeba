"""Times wavejit beside its peers, prints the table and writes it as JSON."""

import argparse
import contextlib
import dataclasses
import json
import os
import tempfile
from pathlib import Path

from . import chart
from .corpus import ROOT
from .rows import GROUPS, Row, Setup
from .timing import Probe


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--rounds", type=int, default=5, help="samples of each (default: 5)")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--json", type=Path, help="default: latency.json in the build folder")
    parser.add_argument("--chart", type=Path, help="an .svg or .png file to draw")
    return parser.parse_args()


def describe(row: Row) -> str:
    def amount(value: float) -> str:
        return f"{value:,.0f} {row.unit}" if value >= 100 else f"{value:.3g} {row.unit}"

    result, goal = {
        "faster": (f"{row.result:,.2f}x faster", f"{row.goal:g}x"),
        "times": (f"{row.result:.2f}x", f"at most {row.goal:g}x"),
        "more": (f"{row.result:+.0f} {row.unit}", f"at most {row.goal:+g}"),
    }[row.measure]
    cells = [row.work, row.against, amount(row.ours), amount(row.theirs), result]
    return f"| {' | '.join(cells)} | {goal}{'' if row.met else ', missed'} |"


def main() -> None:
    arguments = parse_arguments()
    for name in [name for name in os.environ if name.startswith("WAVEJIT_")]:
        del os.environ[name]
    print(f"{len(os.sched_getaffinity(0))} cores, medians of interleaved samples\n")
    print("| Work | Against | wavejit | Peer | Result | Goal |\n|---|---|--:|--:|--:|---|")
    rows = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.closing(Probe(arguments.build / "bin/wavejit_probe")) as probe,
    ):
        setup = Setup(arguments.build, Path(scratch), probe, arguments.rounds)
        for group in arguments.only:
            for row in GROUPS[group](setup):
                print(describe(row), flush=True)
                rows.append(row)
    records = [dataclasses.asdict(row) | {"result": row.result, "met": row.met} for row in rows]
    path = arguments.json or arguments.build / "latency.json"
    path.write_text(json.dumps(records, indent=1) + "\n")
    print(f"\nWrote {path}")
    if arguments.chart:
        chart.draw(rows, arguments.chart)


main()
