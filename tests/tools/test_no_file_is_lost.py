"""No output replaces an input, and no failed or empty job replaces a good file."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import wavejit

IR = """define amdgpu_kernel void @k(ptr addrspace(1) %y) "target-cpu"="gfx90a" {
  store i32 1, ptr addrspace(1) %y
  ret void
}"""
RUN = ["run", "k.ll", "--device", "cpu", "--kernel", "k", "--grid", 1, "--block", 1, "y.npy"]


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.ll").write_text(IR)
    Path("library.ll").write_text("define void @helper() { ret void }")
    Path("link").symlink_to("k.ll")
    Path("good").write_text("an earlier result")
    np.save("y.npy", np.zeros(4, np.int32))


@pytest.mark.parametrize(
    "words",
    [
        ["compile", "-", "-o", "k.ll"],
        ["compile", "k.ll", "-o", "link", "--emit", "opt"],
        ["compile", "k.ll", "--link", "library.ll", "-o", "library.ll"],
        [*RUN, "-o", "y.npy"],
        [*RUN, "-o", "link"],
        [*RUN, "--link", "library.ll", "-o", "library.ll"],
        [*RUN, "--out", ".", "-o", "0.npy"],
    ],
    ids=lambda words: " ".join(map(str, words[:1] + words[-4:])),
)
def test_an_output_replaces_no_input_and_no_other_output(cli, words):
    before = snapshot()
    with Path("k.ll").open() as standard_input:
        assert "output" in cli(*words, status=1, stdin=standard_input).stderr
    assert snapshot() == before


@pytest.mark.parametrize("text", ["", "\n", "; nothing\n", "nonsense"])
def test_an_empty_or_bad_input_leaves_the_output(cli, text):
    Path("k.ll").write_text(text)
    before = snapshot()
    cli("compile", "k.ll", "--arch", "gfx942", "-o", "good", status=1)
    assert snapshot() == before


@pytest.mark.parametrize("trace", ["k.ll", "link", "good"])
def test_a_trace_replaces_nothing_but_a_trace(cli, trace):
    before = snapshot()
    environment = os.environ | {"WAVEJIT_TRACE": trace}
    done = cli("compile", "k.ll", "-o", "out", status=1, env=environment)
    assert "WAVEJIT_TRACE" in done.stderr and snapshot() == before

    for _ in range(2):
        cli("compile", "k.ll", "-o", "out", env=os.environ | {"WAVEJIT_TRACE": "trace.json"})
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert len({event["pid"] for event in events}) == 1


def test_a_file_that_appears_at_the_traces_path_is_kept():
    compiler = wavejit.Compiler(trace="later")
    Path("later").write_text(IR)
    compiler.compile(Path("later"))
    assert Path("later").read_text() == IR


def test_an_export_replaces_no_entry_and_an_empty_one_no_file(cli):
    cli("compile", "k.ll", "-o", "out", "--cache-dir", "warm")
    Path("empty").mkdir()
    before = snapshot()
    for folder in ("empty", "absent"):
        done = cli("cache", "export", "good", "--cache-dir", folder, status=1)
        assert "no entries" in done.stderr
    cli("cache", "export", next(Path("warm").rglob("*.entry")), "--cache-dir", "warm", status=1)
    assert snapshot() == before
