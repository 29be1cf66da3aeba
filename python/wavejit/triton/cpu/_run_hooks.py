"""The pytest hooks of a run with `--wavejit-arch`: its summary, its report and its gate."""

from __future__ import annotations

import os
import traceback
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ..._errors import Error, OptionError
from . import _figures
from ._launch import take_profile
from ._ledger import ledger

_MOST_NAMED = 5
_OUTPUT_SUFFIXES = ".json", ".html", ".txt"


def _is_from_a_compile(error: BaseException) -> bool:
    from triton.errors import TritonError

    files = (frame.filename for frame in traceback.extract_tb(error.__traceback__))
    in_compiler = any(Path(it).match("triton/compiler/*") for it in files)
    return in_compiler or isinstance(error, Error | TritonError)


def _output(given: str | None, baseline: Path | None) -> Path | None:
    """A flag whose value was forgotten takes the name of a test file."""
    path = Path(given).absolute() if given else None
    if path and path.exists():
        if not path.is_file() or path.suffix not in _OUTPUT_SUFFIXES:
            raise OptionError(f"{given!r} would be replaced, and is no .json, .html or .txt file")
        if baseline and path.samefile(baseline):
            raise OptionError(f"{given!r} is the baseline, and would be replaced")
    return path


def _some_of(names: list[str], shows_all: bool) -> list[str]:
    shown = names if shows_all else names[:_MOST_NAMED]
    more = [f"  and {len(names) - len(shown)} more; -v lists them"] * (len(shown) < len(names))
    return [f"  {name}" for name in shown] + more


class RunHooks:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        given = config.option
        baseline = Path(given.wavejit_baseline) if given.wavejit_baseline else None
        self._baseline = _figures.read_report(baseline) if baseline else None
        self._report = _output(given.wavejit_report, baseline)
        self._profile = _output(given.wavejit_profile, baseline)
        if self._profile and getattr(given, "numprocesses", None):
            raise OptionError("--wavejit-profile needs all tests in one process, so leave out -n")
        arch = given.wavejit_arch.partition(":")[0]
        if other := {it.get("arch", arch) for it in self._baseline or ()} - {arch}:
            raise OptionError(f"the baseline is for {', '.join(map(str, other))}, not {arch}")
        self._start = 0, 0
        self._idle: list[str] = []
        self._skipped = 0
        self._verdict: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        is_marked = item.get_closest_marker("wavejit_compile_only") is not None
        ledger.compiles_only = is_marked or self._config.option.wavejit_compile_only
        ledger.poisoned.clear()
        self._start = ledger.launches, ledger.withheld

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        report = yield
        launches, withheld = ledger.launches - self._start[0], ledger.withheld - self._start[1]
        report.wavejit_launches = launches
        is_judged = report.failed or (report.passed and call.when == "call")
        if withheld and is_judged and not (call.excinfo and _is_from_a_compile(call.excinfo.value)):
            # Its kernels have not run, so neither a pass nor a failure says anything.
            report.outcome, report.wavejit_withheld = "skipped", True
            report.longrepr = str(item.path), item.location[1] or 0, "Skipped: compiled, not run"
            vars(report).pop("wasxfail", None)
        elif report.failed and ledger.poisoned:
            names = ", ".join(sorted(ledger.poisoned))
            note = f"A NaN may come of a masked load with no `other` in {names}."
            report.sections.append(("wavejit", note))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._skipped += hasattr(report, "wavejit_withheld")
        if report.when == "call" and report.passed and not getattr(report, "wavejit_launches", 1):
            self._idle.append(report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """pytest-xdist's workers send their counts here."""
        if sent := getattr(node, "workeroutput", {}).get("wavejit"):
            launches, kernels, left_out = sent
            ledger.launches += launches
            ledger.kernels |= kernels
            for name, counts in left_out.items():
                ledger.leave_out(name, *counts)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput["wavejit"] = ledger.launches, ledger.kernels, ledger.left_out
            return
        has_passed = session.exitstatus == pytest.ExitCode.OK
        try:
            passes = self._judge()
            self._save(has_passed)
        except (OSError, Error) as error:
            self._verdict.append(f"FAILED to save a file: {error}")
            passes = False
        if has_passed and not passes:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _save(self, has_passed: bool) -> None:
        for path in filter(None, (self._report, self._profile)):
            if path.exists() and not (has_passed and ledger.kernels):
                self._verdict.append(f"{path} is kept, since this run failed or launched nothing")
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if path is self._profile:
                take_profile().save(path)
                continue
            partial = path.with_name(f".{path.name}.{os.getpid()}")
            partial.write_text(_figures.report_text(ledger.kernels.values()))
            partial.replace(path)

    def _judge(self) -> bool:
        if self._baseline is None:
            return True
        table, worse = _figures.compare(ledger.kernels.values(), self._baseline)
        verdict = f"FAILED: {worse} kernels have" if worse else "No kernel has"
        self._verdict += [*table, f"{verdict} less occupancy or more scratch than in the baseline"]
        return not worse

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        shows_all = self._config.option.verbose > 0
        names = Counter(it["name"] for it in ledger.kernels.values())
        lines = [
            f"{len(names)} kernels in {names.total()} variants, launched {ledger.launches} times"
        ]
        if self._skipped:
            lines.append(f"{self._skipped} tests were skipped, since their kernels only compiled")
        lines.append(f"{len(self._idle)} passing tests launched no kernel")
        lines += _some_of(self._idle, shows_all)
        untried, unfit = (sum(it[place] for it in ledger.left_out.values()) for place in (0, 1))
        lines.append(
            f"{untried + unfit} autotuning configurations were left out"
            + f": {untried} not tried, {unfit} unfit for this GPU" * bool(untried + unfit)
        )
        lines += _some_of([f"{k}: {sum(v)}" for k, v in sorted(ledger.left_out.items())], shows_all)
        terminalreporter.section("wavejit")
        for line in lines + self._verdict:
            terminalreporter.write_line(line)
