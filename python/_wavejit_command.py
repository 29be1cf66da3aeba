"""Starts the `wavejit` command. It stands outside the package, which it has no need to import."""

import os
import sys


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "wavejit", "bin", "wavejit")
    os.execv(command, ["wavejit", *sys.argv[1:]])
