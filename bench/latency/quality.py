"""Compares the code itself with stock O3's, as LLVM's own reader sees both."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .corpus import Module
from .timing import run_process


@dataclass(frozen=True)
class Figures:
    vgprs: int
    scratch_bytes: int
    code_bytes: int


def read_figures(hsaco: Path) -> dict[str, Figures]:
    command: list[str | Path] = ["llvm-readelf-22", "--notes", "--dyn-syms", hsaco]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    sizes = {name: int(size) for size, name in re.findall(r"(\d+) FUNC +\w+ +\w+ +\d+ (\S+)", text)}
    figures = {}
    for entry in text.split("\n  - .")[1:]:
        fields = dict(re.findall(r"^    \.(\w+): +(\S+)", entry, re.MULTILINE))
        vgprs, scratch = int(fields["vgpr_count"]), int(fields["private_segment_fixed_size"])
        figures[fields["name"]] = Figures(vgprs, scratch, sizes[fields["name"]])
    return figures


def compare(tool: Path, module: Module, folder: Path) -> dict[str, tuple[Figures, Figures]]:
    """Each kernel's figures from wavejit with hints off, and from the stock tools."""
    ours, stock = folder / "ours.hsaco", folder / "stock.hsaco"
    flags = ["--arch", module.arch, "--no-cache", "--interleave", "0"]
    run_process([tool, "compile", module.path, *flags, "-o", ours])
    run_process(module.stock_command(stock))
    our_figures = read_figures(ours)
    return {name: (our_figures[name], theirs) for name, theirs in read_figures(stock).items()}
