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
        ("every-config", "run and compare all autotuning configurations"),
    ]:
        group.addoption(f"--wavejit-{flag}", action="store_true", help=meaning)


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
        )
    except Error as error:
        raise pytest.UsageError(f"--wavejit-arch: {error}") from None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may ask about the GPU as it is imported."""
    _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    _start(config, config.option)


def pytest_report_header(config: pytest.Config) -> list[str]:
    arch = config.getoption("wavejit_arch")
    return [f"wavejit: Triton kernels run on the CPU, as compiled for {arch}"] if arch else []
