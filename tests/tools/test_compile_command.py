import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess

import pytest

ARCH = ("--arch", "gfx942")
PLAIN = 'define amdgpu_kernel void @"{}"(ptr %p) {{\n store i32 1, ptr %p\n ret void\n}}'


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_json_repeats_the_figures_that_readelf_finds(cli, llvm_tool, saxpy):
    (report,) = lines(cli("compile", saxpy, *ARCH, "-o", "out", "--json"))
    (kernel,) = report["kernels"]
    notes = llvm_tool("llvm-readelf", "--notes", "out")
    assert kernel["vgprs"] == int(re.search(r"\.vgpr_count: +(\d+)", notes)[1])
    assert kernel["sgprs"] == int(re.search(r"\.sgpr_count: +(\d+)", notes)[1])
    assert (report["cache"], report["input"], report["output"]) == ("miss", str(saxpy), "out")
    (inspected,) = lines(cli("inspect", "out", "--json"))
    assert (inspected["arch"], inspected["kernels"][0]["vgprs"]) == ("gfx942", kernel["vgprs"])
    assert b"saxpy" in cli("inspect", "out").stdout


def test_second_process_finds_the_disk_cache(cli, saxpy):
    def status(*flags):
        return lines(cli("compile", saxpy, *ARCH, "-o", "out", "--json", *flags))[0]["cache"]

    assert [status(), status(), status("--no-cache")] == ["miss", "disk", "off"]
    assert [status("--cache-dir", "c"), status("--opt-level=1")] == ["miss", "miss"]


def test_works_in_a_pipeline_and_says_nothing_unasked(cli, saxpy, tmp_path):
    quiet = cli("compile", saxpy, *ARCH, "-o", "out")
    assert (quiet.stdout, quiet.stderr) == (b"", "")
    code = cli("compile", "-", *ARCH, "-o", "-", input=saxpy.read_bytes()).stdout
    assert code == (tmp_path / "out").read_bytes()
    assert lines(cli("inspect", "-", "--json", input=code))[0]["arch"] == "gfx942"


def test_several_targets_make_a_bundle(cli, llvm_tool, tmp_path):
    (tmp_path / "k.ll").write_text(PLAIN.format("k"))
    targets = ["--arch", "gfx1100", *ARCH, "--arch", "GFX942"]
    done = cli("compile", *targets, "k.ll", "-o", "out", "--json")
    assert [line["arch"] for line in lines(done)] == ["gfx1100", "gfx942"]
    listed = llvm_tool("clang-offload-bundler", "--list", "--type=o", "--input=out")
    assert set(re.findall(r"gfx\d+", listed)) == {"gfx1100", "gfx942"}
    assert len(lines(cli("inspect", "out", "--json"))) == 2


def test_inputs_of_one_name_get_a_file_each(cli, tmp_path):
    inputs = ["a/k.ll", "b/k.ll", 'größe "1".ll', os.fsdecode(b"\xff.ll")]
    for number, name in enumerate(inputs):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(PLAIN.format(f"k{number}"))
    reports = lines(cli("compile", *inputs, *ARCH, "-o", "new/out", "--json"))
    assert [report["input"] for report in reports] == [*inputs[:3], "\ufffd.ll"]
    assert len(contents(tmp_path / "new/out")) == 4
    for number, report in enumerate(reports[:3]):
        (inspected,) = lines(cli("inspect", report["output"], "--json"))
        assert inspected["kernels"][0]["name"] == f"k{number}"


def test_each_failure_of_a_batch_is_reported_on_its_own(cli, saxpy, tmp_path):
    (tmp_path / "broken.ll").write_text("define")
    command = ["compile", "broken.ll", saxpy, "absent.ll", *ARCH, "-o", "out", "--json"]
    done = cli(*command, status=1)
    assert re.search(r"broken\.ll:1", done.stderr) and "'absent.ll': No such" in done.stderr
    assert len(lines(done)) == 1 and list(contents(tmp_path / "out")) == ["saxpy.gfx942.hsaco"]

    (tmp_path / "out/saxpy.gfx942.hsaco").write_text("old")
    assert "left as it was" in cli(*command, status=1).stderr
    assert contents(tmp_path / "out") == {"saxpy.gfx942.hsaco": b"old"}


def test_no_failure_touches_an_existing_output(cli, saxpy, corpus, tmp_path):
    (tmp_path / "out").write_text("old")

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    read_end, closed_pipe = os.pipe()
    os.close(read_end)
    good = ["compile", saxpy, *ARCH, "-o", "out"]
    spills = ["compile", corpus / "clang/spills.gfx942.ll", *ARCH, "-o", "out"]
    assert "vgpr_spill" in cli(*spills, "--spills", "reject", status=1).stderr
    assert "too large" in cli(*good, preexec_fn=small_files, status=1).stderr
    assert "Broken pipe" in cli(*good, "--json", stdout=closed_pipe, status=1).stderr
    assert (
        "standard output" in cli(*good, "--json", preexec_fn=lambda: os.close(1), status=1).stderr
    )
    assert "need a folder" in cli(*good, saxpy, status=1).stderr
    os.close(closed_pipe)
    assert contents(tmp_path) == {"out": b"old"}


def test_never_overwrites_an_input(cli, saxpy, tmp_path):
    shutil.copy(saxpy, "k.ll")
    os.symlink("k.ll", "link")
    assert "overwrite" in cli("compile", "k.ll", *ARCH, "-o", "link", status=1).stderr
    assert (tmp_path / "k.ll").read_bytes() == saxpy.read_bytes()


def test_warns_of_spills_unless_the_log_is_off(cli, corpus, monkeypatch):
    command = ["compile", corpus / "clang/spills.gfx942.ll", *ARCH, "-o", "out"]
    assert re.search("warning.*vgpr_spill", cli(*command).stderr)
    monkeypatch.setenv("WAVEJIT_LOG", "off")
    assert cli(*command).stderr == ""
    monkeypatch.setenv("WAVEJIT_JOBS", "many")
    assert "WAVEJIT_JOBS" in cli(*command, status=1).stderr


def test_trace_is_written_before_the_quick_exit(cli, saxpy, tmp_path, monkeypatch):
    monkeypatch.setenv("WAVEJIT_TRACE", "trace.json")
    cli("compile", saxpy, *ARCH, "-o", "out")
    assert json.loads((tmp_path / "trace.json").read_text())


def test_kernel_options_show_in_a_comparison_and_a_disassembly(cli, corpus):
    command = ["compile", corpus / "clang/gather.gfx942.ll", *ARCH, "--json"]
    cli(*command, "-o", "before")
    (after,) = lines(cli(*command, "-o", "after", "--kernel-option", "gather_sum:block=64"))
    assert after["kernels"][0]["max_block_size"] == 64
    assert b"gather_sum" in cli("inspect", "before", "--compare", "after").stdout
    assert b"s_endpgm" in cli("inspect", "after", "--disassemble", "gather_sum").stdout
    assert "gather_sum" in cli(*command, "-o", "before", "--remarks").stderr


def test_shows_progress_on_a_terminal(cli, saxpy):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    cli("compile", saxpy, saxpy, *ARCH, "-o", "out", stderr=terminal, env=environment)
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    assert b"] 0/2" in shown and shown.endswith(b"\r\x1b[K")


@pytest.mark.parametrize(
    ("number", "text"),
    [(signal.SIGSEGV, "segmentation"), (signal.SIGABRT, "aborted"), (signal.SIGTERM, "terminated")],
)
def test_a_signal_becomes_status_1(wavejit_binary, number, text):
    os.mkfifo("input")
    command = [wavejit_binary, "compile", "input", *ARCH, "-o", "out"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process,
        open("input", "w"),
    ):
        process.send_signal(number)
        assert process.wait(60) == 1
        assert text in process.stderr.read()


@pytest.mark.parametrize(
    "words",
    [
        "",
        "frobnicate",
        "compile k.ll -o",
        "compile k.ll --arch gfx942",
        "compile --arch gfx942 -o out",
        "compile - - --arch gfx942 -o out",
        "compile k.ll --arch gfx942 -o - --json",
        *(
            f"compile k.ll --arch gfx942 -o out {flags}"
            for flags in [
                "--jobs 0",
                "--jobs -1",
                "--interleave 17",
                "--opt-level 4",
                "--opt-level two",
                "--code-object-version 3",
                "--spills maybe",
                "--timeout 0",
                "--timeout nan",
                "--memory-limit 3X",
                "--no-cache --cache-dir c",
                "--colour",
                "--link",
                "--kernel-option speed=11",
            ]
        ),
        "inspect",
        "inspect a b",
        "run k.ll --kernel k --grid 1",
        "run k.ll --kernel k --grid 0 --block 1",
        "run k.ll --kernel k --grid 1,2,3,4 --block 1",
        "run k.ll --kernel k --grid 1 --block 1 --device hip --check",
        "cache",
        "cache export",
        "cache clear now",
    ],
)
def test_wrong_usage_is_status_2(cli, words):
    done = cli(*words.split(), status=2)
    assert done.stderr.startswith("wavejit: error: ") and done.stdout == b""


def test_manual_lists_every_flag_that_the_help_does(cli, source_dir):
    manual = (source_dir / "docs/command-line.md").read_text()
    for command in ["compile", "inspect", "run", "cache"]:
        flags = set(re.findall(r"--[a-z][a-z-]+", cli(command, "--help").stdout.decode()))
        assert flags and not {flag for flag in flags if flag not in manual}


def test_cache_travels_through_an_archive(cli, saxpy, cache_dir):
    def cache(*words):
        return lines(cli("cache", *words, "--json"))[0]

    command = ["compile", saxpy, *ARCH, "-o", "out", "--json"]
    cli(*command)
    stats = cache("stats")
    assert stats["dir"] == str(cache_dir) and stats["entries"] > 0
    assert cache("export", "archive")["exported"]["entries"] == stats["entries"]
    assert cache("prune")["entries"] == stats["entries"]
    assert cache("prune", "--cache-max-size", "1K")["entries"] == 0
    assert cache("import", "archive", "--cache-dir", "other")["entries"] == stats["entries"]
    assert lines(cli(*command, "--cache-dir", "other"))[0]["cache"] == "disk"
    assert cache("clear", "--cache-dir", "other")["removed"]["bytes"] == stats["bytes"]
    assert "out" in cli("cache", "import", "out", status=1).stderr
