"""A run's register figures as a file, and what has got worse since an earlier one."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from ..._errors import OptionError

Figures: TypeAlias = dict[str, Any]
_JUDGED = "occupancy", "scratch_bytes"


def read_report(path: Path) -> list[Figures]:
    try:
        report = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise OptionError(f"cannot read {str(path)!r} as a report: {error}") from None
    kernels = report.get("kernels") if isinstance(report, dict) else None
    if not isinstance(kernels, list) or not all(map(_is_kernel, kernels)):
        raise OptionError(f"{str(path)!r} is no report: it lacks the kernels' names and figures")
    return kernels


def _is_kernel(entry: Any) -> bool:
    has_name = isinstance(entry, dict) and isinstance(entry.get("name"), str)
    return has_name and all(isinstance(entry.get(it), int) for it in _JUDGED)


def report_text(kernels: Iterable[Figures]) -> str:
    ordered = sorted(kernels, key=lambda it: (it["name"], it["variant"], it["code_bytes"]))
    return json.dumps({"kernels": ordered}, indent=1) + "\n"


def _counterparts(kernel: Figures, baseline: list[Figures]) -> list[Figures]:
    """A variant that is new, as after a change of tile size, stands against all of its name."""
    named = [it for it in baseline if it["name"] == kernel["name"]]
    return [it for it in named if it.get("variant") == kernel["variant"]] or named


def compare(kernels: Iterable[Figures], baseline: list[Figures]) -> tuple[list[str], int]:
    """The lines of a table of what changed, and how many kernels are worse."""
    rows: list[tuple[str, ...]] = [("kernel", "occupancy", "scratch", "VGPRs", "", "variant")]
    worse = 0
    for new in sorted(kernels, key=lambda it: (it["name"], it["variant"])):
        if not (old := _counterparts(new, baseline)):
            rows.append((new["name"], *(str(new[it]) for it in (*_JUDGED, "vgprs")), "new", ""))
            continue
        waves = min(it["occupancy"] for it in old)
        scratch, vgprs = (max(it.get(name, 0) for it in old) for name in ("scratch_bytes", "vgprs"))
        gains_stack = new["dynamic_stack"] and not any(it.get("dynamic_stack") for it in old)
        is_worse = new["occupancy"] < waves or new["scratch_bytes"] > scratch or gains_stack
        worse += is_worse
        if is_worse or not any(all(it[name] == new[name] for name in _JUDGED) for it in old):
            changes = (
                f"{waves} -> {new['occupancy']}",
                f"{scratch} -> {new['scratch_bytes']}" + "+dynamic" * new["dynamic_stack"],
                f"{vgprs} -> {new['vgprs']}",
            )
            rows.append((new["name"], *changes, "WORSE" if is_worse else "", new["variant"]))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return lines if len(rows) > 1 else [], worse
