"""Whatever its caller does, the library neither hangs nor ends the process."""

import os
import subprocess
import sys
import textwrap
import threading

import pytest

import wavejit

PRELUDE = """
import os, resource, signal, sys, threading, wavejit
def kernels(count, name="k"):
    head = "define amdgpu_kernel void @{}{}(ptr addrspace(1) %o) {{\\n"
    tail = " store i32 {}, ptr addrspace(1) %o\\n ret void\\n}}\\n"
    return "".join(head.format(name, i) + tail.format(i) for i in range(count))
def leave_free(mebibytes):
    used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), resource.RLIM_INFINITY))
"""


def program(text):
    return [sys.executable, "-c", PRELUDE + textwrap.dedent(text)]


def output_of(text, **keywords):
    done = subprocess.run(program(text), capture_output=True, text=True, timeout=120, **keywords)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.mark.parametrize("mebibytes", [400, 7000])
def test_it_uses_the_threads_that_an_address_limit_leaves(mebibytes):
    text = f"""
        leave_free({mebibytes})
        code = wavejit.Compiler(cache=False, jobs=64).compile(kernels(64), arch="gfx942")
        print(len(code.kernels))"""
    assert output_of(text) == "64"


@pytest.mark.parametrize("mebibytes", [8, 30, 50, 70, 85])
def test_no_memory_is_an_error_and_the_next_compile_works(mebibytes, source_dir):
    text = f"""
        ir = open("{source_dir}/tests/data/heavy/wide_matmul.gfx942.ll").read() + kernels(3000)
        compiler = wavejit.Compiler(cache=False, isolate=False)
        leave_free({mebibytes})
        try:
            compiler.compile(ir, arch="gfx942", split=False, spills="allow")
        except wavejit.LimitError as error:
            print("memory" in str(error))
        resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
        print(len(compiler.compile(kernels(1), arch="gfx942").kernels))"""
    assert output_of(text).split() == ["True", "1"]


@pytest.mark.parametrize(
    "call",
    [
        "jit.compiler.compile(ir, arch='gfx942')",
        "jit.compiler.compile_many([ir], arch='gfx942')",
        "jit.load(ir, arch='gfx942')",
        "lazy.code",
    ],
)
def test_ctrl_c_stops_the_work(call, tmp_path):
    """The cache gets each unit that is finished, so it shows how far the work went."""
    text = f"""
        import pathlib, time
        folder = pathlib.Path("{tmp_path}")
        entries = lambda: wavejit.CacheFolder(folder).stats().entries
        def interrupt():
            while entries() < 3:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ir, jit = kernels(1500), wavejit.Jit("cpu", cache_dir=folder, jobs=1)
        lazy = jit.load(ir, arch="gfx942", lazy=True)
        threading.Thread(target=interrupt).start()
        try:
            {call}
        except KeyboardInterrupt:
            # A batch's work comes last, so all that is still wanted ends before it.
            jit.compiler.compile_async(kernels(1, "last"), arch="gfx942").result()
            print(entries())"""
    assert 3 <= int(output_of(text)) < 1000


def test_a_cancelled_compile_leaves_nothing_in_the_cache(source_dir, tmp_path):
    ir = (source_dir / "tests/data/heavy/wide_matmul.gfx942.ll").read_text()
    compiler = wavejit.Compiler(cache_dir=tmp_path, jobs=1)
    future = compiler.compile_async(ir, arch="gfx942")
    threading.Event().wait(0.3)
    assert future.cancel()
    compiler.kernel_names("define amdgpu_kernel void @k() { ret void }", arch="gfx942")
    assert wavejit.CacheFolder(tmp_path).stats().entries == 0


def test_a_blocking_compile_goes_ahead_of_a_batch():
    text = """
        compiler = wavejit.Compiler(cache=False, jobs=1)
        batch = [compiler.compile_async(kernels(4, f"b{i}_"), arch="gfx942") for i in range(200)]
        compiler.compile(kernels(1), arch="gfx942")
        print(sum(future.done() for future in batch))"""
    assert int(output_of(text)) < 100


def test_a_child_forked_at_any_moment_compiles_loads_and_looks_up():
    text = """
        import warnings; warnings.simplefilter("ignore")
        jit = wavejit.Jit("cpu", cache=False)
        lazy = jit.load(kernels(400), arch="gfx942", lazy=True)
        done = threading.Event()
        def keep_busy():
            for i in range(400):
                if not done.is_set():
                    lazy.kernel(f"k{i}")
        threads = [threading.Thread(target=keep_busy) for _ in range(2)]
        [thread.start() for thread in threads]
        statuses = set()
        for i in range(25):  # the first come while LLVM sets itself up
            child = os.fork()
            if child == 0:
                signal.alarm(60)
                lazy.kernel(f"k{i}"), lazy.kernel("k399")
                jit.load(kernels(1, "new")).kernel("new0")
                os._exit(0)
            statuses.add(os.waitpid(child, 0)[1])
        done.set()
        print(statuses)"""
    assert output_of(text) == "{0}"


def test_a_memory_limit_that_cannot_be_watched_is_an_error(llvm_tool, tmp_path):
    (tmp_path / "mock.c").write_text("""
        #include <errno.h>
        #include <string.h>
        int openat(int, const char*, int, ...);
        int open(const char* path, int flags, int mode) {
          if (strncmp(path, "/proc/", 6) != 0) return openat(-100, path, flags, mode);
          errno = ENOENT;
          return -1;
        }""")
    llvm_tool("clang", "-shared", "-fPIC", tmp_path / "mock.c", "-o", tmp_path / "mock.so")
    text = """
        try:
            wavejit.Compiler(memory_limit=1 << 30)
        except wavejit.OptionError as error:
            print(error)"""
    said = output_of(text, env=os.environ | {"LD_PRELOAD": str(tmp_path / "mock.so")})
    assert "memory_limit cannot be enforced" in said


def test_a_reproducer_fails_as_its_compile_did(wavejit_binary, tmp_path):
    ir = """define amdgpu_kernel void @k() {
      call void asm sideeffect ".rept 2000000000\\0As_nop 0\\0A.endr", ""()
      ret void
    }"""
    compiler = wavejit.Compiler(memory_limit=60 << 20, dump_dir=tmp_path)
    with pytest.raises(wavejit.WorkerError, match="memory limit of 60 MiB") as caught:
        compiler.compile(ir, arch="gfx942")
    path = f"{wavejit_binary.parent}:{os.environ['PATH']}"
    script = ["sh", f"{caught.value.reproducer}/reproduce.sh"]
    again = subprocess.run(
        script, env=os.environ | {"PATH": path, "TMPDIR": str(tmp_path)}, capture_output=True
    )
    assert b"memory limit of 60 MiB" in again.stderr
