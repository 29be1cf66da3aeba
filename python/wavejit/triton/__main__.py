"""Runs a Triton script that was written for a GPU on the CPU device."""

import argparse
import runpy
import sys
from pathlib import Path

from .._errors import Error
from . import use_cpu


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wavejit.triton", description=__doc__)
    parser.add_argument("--arch", default="gfx942", help="the GPU to compile for (gfx942)")
    parser.add_argument("--no-check", action="store_true", help="do not look for bugs in kernels")
    parser.add_argument("--races", action="store_true", help="also find races on global memory")
    parser.add_argument(
        "--every-config", action="store_true", help="run and compare all autotuning configurations"
    )
    parser.add_argument(
        "--device", choices=["cpu", "gcn"], default="cpu", help="run the IR, or the machine code"
    )
    parser.add_argument("--verify", action="store_true", help="run both, and compare their results")
    parser.add_argument("script", type=Path)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for the script")
    given = parser.parse_args()
    if not given.script.exists():
        parser.error(f"there is no script {str(given.script)!r}")
    try:
        use_cpu(
            given.arch,
            not given.no_check,
            given.races,
            given.every_config,
            device=given.device,
            verify=given.verify,
        )
    except Error as error:
        parser.error(str(error))
    sys.argv = [str(given.script), *given.arguments]
    sys.path[0] = str(given.script.resolve().parent)
    runpy.run_path(str(given.script), run_name="__main__")


if __name__ == "__main__":
    main()
