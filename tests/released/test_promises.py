"""What a release stored still opens, and programs that were written against it still work."""

import inspect
import json
import subprocess
import sys
from pathlib import Path

import pytest

import wavejit
import wavejit.triton

RELEASES = sorted(
    it for it in (Path(__file__).parents[1] / "data/released").iterdir() if it.is_dir()
)
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda it: it.name)
PROGRAMS = [path for release in RELEASES for path in sorted(release.glob("program.*"))]


def in_the_shape_of(old, new):
    """`new`, less the keys that later releases added."""
    if isinstance(old, dict):
        return {key: in_the_shape_of(value, new.get(key)) for key, value in old.items()}
    if isinstance(old, list):
        return [in_the_shape_of(*pair) for pair in zip(old, new, strict=True)]
    return new


@each_release
def test_code_objects_and_bundles_open_whole(release, cli):
    reports = list(release.glob("*.json"))
    assert reports
    for report in reports:
        old = list(map(json.loads, report.read_text().splitlines()))
        lines = cli("inspect", report.with_suffix(""), "--json").stdout.splitlines()
        assert in_the_shape_of(old, list(map(json.loads, lines))) == old


@each_release
def test_a_cache_archive_opens_whole_and_is_never_misread(release, cli, saxpy, tmp_path):
    archive = release / "warm.cache"
    assert json.loads(cli("cache", "import", archive, "--json").stdout)["entries"] > 0
    cli("cache", "export", tmp_path / "again")
    assert (tmp_path / "again").stat().st_size == archive.stat().st_size
    fresh = wavejit.Compiler(cache=False).compile(saxpy)
    assert wavejit.Compiler().compile(saxpy) == fresh


@pytest.mark.parametrize("source", PROGRAMS, ids=lambda it: f"{it.parent.name}{it.suffix}")
def test_a_program_still_builds_and_runs(source, source_dir, program_flags, tmp_path):
    language, command = source.suffix[1:], [tmp_path / "program"]
    compilers = {"c": ["cc"], "cpp": ["c++", "-std=c++20"]}
    if language in compilers:
        subprocess.run([*compilers[language], source, *program_flags, "-o", *command], check=True)
    else:
        command = [sys.executable, source]
    assert subprocess.run([*command, source_dir / "examples/kernels.ll"]).returncode == 0


@each_release
def test_python_keeps_every_name_and_parameter(release):
    for line in (release / "python_names.txt").read_text().splitlines():
        name, _, parameters = line.partition(" ")
        *path, last = name.split(".")
        owner = getattr(wavejit, path[0]) if path else wavejit
        assert hasattr(owner, last) or last in owner.__annotations__, name
        if parameters:
            now = inspect.signature(getattr(owner, last)).parameters
            takes_options = "options" in now and path == ["Kernel"]
            now = [it for it in now if it != "self"]
            now += wavejit.LaunchOptions.__annotations__ if takes_options else []
            positional, _, keywords = (part.split() for part in parameters.partition("*"))
            assert now[: len(positional)] == positional and set(keywords) <= set(now), name
