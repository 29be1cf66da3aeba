"""Workers are good guests, whatever their host does. Each test's host is a process of its own."""

import os
import shutil
import subprocess
import sys
import textwrap

import pytest

PRELUDE = r"""
import os, pathlib, signal, sys, threading, time, warnings, wavejit
warnings.simplefilter("ignore", DeprecationWarning)  # for fork beside threads

def kernel(body, name="k"):
    return f"define amdgpu_kernel void @{name}(ptr addrspace(1) %o) {{\n{body}\nret void\n}}\n"
def storing(value):
    return kernel(f"store i32 {value}, ptr addrspace(1) %o")
CRASH = kernel("%t = call token @llvm.call.preallocated.setup(i32 0)")

def children(parent=None):
    found = []
    for stat in pathlib.Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rsplit(")", 1)[1].split()[1]) == (parent or os.getpid()):
                found.append(int(stat.parent.name))
        except OSError:
            pass
    return found

def works(compiler):
    expected = wavejit.Compiler(cache=False, isolate=False).compile(storing(7), arch="gfx942")
    assert compiler.compile(storing(7), arch="gfx942") == expected

def failure(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except wavejit.Error as error:
        return error
    raise AssertionError("it did not fail")
"""


def command_for(text):
    return [sys.executable, "-c", PRELUDE + textwrap.dedent(text)]


@pytest.fixture
def host(tmp_path):
    def run(text, **variables):
        environment = os.environ | {"TMPDIR": str(tmp_path)} | variables
        done = subprocess.run(
            command_for(text), capture_output=True, text=True, timeout=120, env=environment
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_by_default_a_crash_is_an_error_with_one_reproducer(host, tmp_path):
    host("""
        for compiler in [wavejit.Compiler()] * 2 + [wavejit.Compiler()]:
            error = failure(compiler.compile, CRASH, arch="gfx942")
            assert (type(error), error.fault, error.kernel) == (wavejit.WorkerError, "crash", "k")
            assert (error.reproducer / "input.ll").read_text() == CRASH
            works(compiler)""")
    assert len(list(tmp_path.iterdir())) == 1


def test_neither_a_hit_nor_isolate_false_starts_a_worker(host):
    load = """
        import numpy
        jit, out = wavejit.Jit("cpu", {}), numpy.zeros(1, "i4")
        jit.load(storing(5)).kernel("k").launch(out, grid=1, block=1)
        assert out[0] == 5 and not children()"""
    host(load.format("isolate=False"))
    host(load.format(""))


def test_timeout_bounds_the_cpu_devices_host_code(host):
    """The module's code is cached, so only the host code needs a worker, and that one is stuck."""
    host("""
        wavejit.Compiler().compile(storing(1), arch="gfx942")
        jit = wavejit.Jit("cpu", timeout=2)
        module = jit.load(storing(1), arch="gfx942")
        for worker in children():
            os.kill(worker, signal.SIGSTOP)
        assert failure(module.kernel, "k").fault == "timeout"
        module.kernel("k")""")


def test_a_host_can_wait_for_all_of_its_children(host):
    host("""
        compiler = wavejit.Compiler(cache=False)
        works(compiler)
        if (child := os.fork()) == 0:
            os._exit(0)
        assert os.wait()[0] == child and not children()
        works(compiler)
        try:
            while True:
                assert os.wait()[1] == 0
        except ChildProcessError:
            works(compiler)""")


@pytest.mark.parametrize(
    "end",
    [
        "if os.fork() == 0: works(compiler); wavejit.Jit('cpu').load(storing(1)); os._exit(0)\n"
        "assert os.wait()[1] == 0",
        "works(compiler); compiler._native.abandon()",
    ],
    ids=["a forked child's _exit", "a compiler that is never destroyed"],
)
def test_no_orphan_is_left(host, end):
    inner = command_for(f"compiler = wavejit.Compiler(cache=False)\n{end}")
    host(f"""
        import ctypes, subprocess
        ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # orphans become our children
        subprocess.run({inner!r}, check=True)
        assert not children()""")


def test_descriptors_that_the_host_closed_and_used_again_are_left_alone(host):
    host("""
        import socket
        compiler = wavejit.Compiler(cache=False)
        compiler.compile_many([storing(1), storing(2)], arch="gfx942")
        os.closerange(3, 1000)
        ends = [end for _ in range(10) for end in socket.socketpair()]
        works(compiler)
        assert compiler.compile_async(storing(3), arch="gfx942").result(60).kernels
        del compiler
        for end in ends:
            end.setblocking(False)
            end.send(b"ours")
        assert {end.recv(100) for end in ends} == {b"ours"}""")


def test_a_host_that_ignores_its_children_still_learns_of_a_crash(host):
    host("""
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        compiler = wavejit.Compiler(cache=False)
        assert failure(compiler.compile, CRASH, arch="gfx942").fault == "crash"
        works(compiler)""")


def test_a_worker_that_dies_before_it_reads_its_request_is_replaced(host):
    host("""
        compiler = wavejit.Compiler(cache=False, jobs=1)
        works(compiler)
        (worker,) = children()
        os.kill(worker, signal.SIGSTOP)
        os.waitid(os.P_PID, worker, os.WSTOPPED)
        future = compiler.compile_async(storing(1), arch="gfx942")
        time.sleep(0.2)
        os.kill(worker, signal.SIGKILL)
        assert future.result(60).kernels""")


def test_time_in_which_the_host_was_stopped_is_no_timeout(host):
    inner = command_for("""
        compiler = wavejit.Compiler(cache=False, jobs=1, timeout=1.5)
        works(compiler)
        (worker,) = children()
        os.kill(worker, signal.SIGSTOP)
        future = compiler.compile_async(storing(1), arch="gfx942")
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGSTOP)
        time.sleep(0.1)
        os.kill(worker, signal.SIGCONT)
        future.result(60)""")
    host(f"""
        import subprocess
        process = subprocess.Popen({inner!r})
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        time.sleep(1.6)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0""")


@pytest.mark.parametrize("worker", [None, "/bin/false"], ids=["missing", "broken"])
def test_with_no_worker_it_compiles_in_process_unless_one_is_demanded(
    host, worker, build_dir, tmp_path
):
    library = (build_dir / "lib/libwavejit.so").resolve()
    copy = shutil.copy(library, tmp_path)
    if worker:
        (tmp_path / "wavejit-worker").symlink_to(worker)
    done = host(
        """
        works(wavejit.Compiler(cache=False))
        for demand in [dict(isolate=True), dict(timeout=5)]:
            compile = wavejit.Compiler(cache=False, **demand).compile
            assert "cannot isolate" in str(failure(compile, storing(1), arch="gfx942"))
        assert "isolate is off" in str(failure(wavejit.Compiler, isolate=False, timeout=5))""",
        LD_PRELOAD=f"{os.environ.get('LD_PRELOAD', '')} {copy}",
    )
    os.unlink(copy)
    assert done.stderr.count("no worker starts") == 1
