"""Runs a suite of Triton tests with no GPU. It does nothing without `--wavejit-arch`."""

import argparse

import pytest

from ._errors import Error

_STARTED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("wavejit", "running Triton kernels with no GPU")
    group.addoption("--wavejit-arch", metavar="GPU", help="the GPU to stand in for, such as gfx942")
    group.addoption(
        "--wavejit-device",
        choices=["cpu", "gcn"],
        default="cpu",
        help="run the IR, or the machine code",
    )
    group.addoption(
        "--wavejit-time-limit", type=float, default=1800, metavar="SECONDS", help="for one launch"
    )
    for flag, meaning in [
        ("verify", "run both the IR and the machine code, and compare their results"),
        ("no-check", "do not look for bugs in kernels"),
        ("races", "also find races on global memory"),
        ("strict", "a masked load with no `other` gives NaN, and not the zero of today's GPUs"),
        ("every-config", "run and compare all autotuning configurations"),
        ("compile-only", "compile each kernel and run none; a test that launches one is skipped"),
    ]:
        group.addoption(f"--wavejit-{flag}", action="store_true", help=meaning)
    for flag, meaning in [
        ("report", "save each kernel's registers, scratch and occupancy as JSON"),
        ("baseline", "fail if a kernel has less occupancy or more scratch than in this report"),
        ("profile", "run the machine code, and save each line's counts: .html, .txt, else JSON"),
    ]:
        group.addoption(f"--wavejit-{flag}", metavar="FILE", help=meaning)


def _start(config: pytest.Config, given: argparse.Namespace) -> None:
    if getattr(given, "wavejit_arch", None) is None or _STARTED in config.stash:
        return
    from .triton import use_cpu

    config.stash[_STARTED] = True
    try:
        use_cpu(
            given.wavejit_arch,
            not given.wavejit_no_check,
            given.wavejit_races,
            given.wavejit_every_config,
            device=given.wavejit_device,
            verify=given.wavejit_verify,
            time_limit=given.wavejit_time_limit,
            strict=given.wavejit_strict,
            profile=bool(given.wavejit_profile),
            shipped_figures=bool(given.wavejit_report or given.wavejit_baseline),
        )
    except Error as error:
        raise pytest.UsageError(f"--wavejit-arch: {error}") from None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may ask about the GPU as it is imported."""
    _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "wavejit_compile_only: too large to run with no GPU")
    _start(config, config.option)
    if _STARTED not in config.stash:
        for flag in ("report", "baseline", "profile", "verify", "compile_only"):
            if getattr(config.option, f"wavejit_{flag}"):
                raise pytest.UsageError(f"--wavejit-{flag.replace('_', '-')} needs --wavejit-arch")
        return
    from .triton.cpu._run_hooks import RunHooks

    try:
        config.pluginmanager.register(RunHooks(config), "wavejit-run")
    except Error as error:
        raise pytest.UsageError(f"wavejit: {error}") from None


def pytest_report_header(config: pytest.Config) -> list[str]:
    arch = config.getoption("wavejit_arch")
    return [f"wavejit: Triton kernels run on the CPU, as compiled for {arch}"] if arch else []
