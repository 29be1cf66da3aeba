import os
import pickle
import re
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import wavejit
import wavejit.triton

pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")


@triton.jit
def softmax(out, x, stride, width, SPAN: tl.constexpr):
    column = tl.arange(0, SPAN)
    row = tl.load(x + tl.program_id(0) * stride + column, column < width, float("-inf"))
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + tl.program_id(0) * width + column, weights / tl.sum(weights, 0), column < width)


@triton.jit
def matmul(c, a, b, depth, TILE: tl.constexpr):
    i, k = tl.arange(0, TILE), tl.arange(0, 32)
    total = tl.zeros((TILE, TILE), tl.float32)
    for step in range(0, depth, 32):
        left = tl.load(a + i[:, None] * depth + step + k[None, :])
        total = tl.dot(left, tl.load(b + (step + k[:, None]) * TILE + i[None, :]), total)
    tl.store(c + i[:, None] * TILE + i[None, :], total)


@triton.autotune([triton.Config({"SPAN": 64}), triton.Config({"SPAN": 128})], key=[])
@triton.heuristics({"SCALE": lambda arguments: arguments["n"] // 10})
@triton.jit
def scale(out, x, a, n, SPAN: tl.constexpr, SCALE: tl.constexpr):
    i = tl.program_id(0) * SPAN + tl.arange(0, SPAN)
    tl.store(out + i, tl.load(x + i, i < n).to(tl.float32) * a + SCALE, i < n)


def compile_softmax(span=256, **options):
    types = {"out": "*fp32", "x": "*fp32", "stride": "i32", "width": "i32", "SPAN": "constexpr"}
    source = ASTSource(softmax, types, {"SPAN": span})
    return triton.compile(source, target=GPUTarget("hip", "gfx942", 64), options=options)


@pytest.fixture(autouse=True)
def restore_triton():
    yield
    wavejit.triton.disable()


def test_triton_compiles_through_wavejit_and_the_two_never_mix():
    stock = compile_softmax()
    compiler = wavejit.Compiler()
    wavejit.triton.enable(compiler)
    ours = compile_softmax()
    ir = wavejit.triton.respell(ours.asm["llir"])
    direct = compiler.compile(ir, arch="gfx942", fp_contract="fast", interleave=0)
    assert wavejit.triton.code_object(ours).disassemble() == direct.disassemble()
    assert ours.name == "softmax" and ours.asm["hsaco"] != stock.asm["hsaco"]
    assert f"; NumVgprs: {direct.kernels['softmax'].vgprs}" in ours.asm["amdgcn"]
    assert compiler.compile(ours.asm["amdgcn"]).disassemble() == direct.disassemble()
    assert wavejit.triton.code_object(compile_softmax()).kernels["softmax"].vgprs > 0
    wavejit.triton.disable()
    assert compile_softmax().asm["hsaco"] == stock.asm["hsaco"]


def test_the_listing_is_made_when_it_is_read_and_survives_a_copy(monkeypatch):
    compiler = wavejit.Compiler()
    wavejit.triton.enable(compiler)
    emitted, compile_ir = [], compiler.compile

    def spy(ir, **options):
        emitted.append(options["emit"])
        return compile_ir(ir, **options)

    monkeypatch.setattr(compiler, "compile", spy)
    kernels = [
        compile_softmax(span=128) for _ in range(4)
    ]  # the last three are Triton's cache hits
    assert emitted == ["hsaco"]
    wavejit.triton.disable()
    copies = dict(kernels[0].asm), pickle.loads(pickle.dumps(kernels[1].asm)), kernels[2].asm.copy()
    (listing,) = {it["amdgcn"] for it in copies} | {kernels[3].asm.get("amdgcn")}
    assert compile_ir(listing).disassemble() == wavejit.triton.code_object(kernels[0]).disassemble()


def test_a_hook_of_the_users_sees_the_real_listing(monkeypatch):
    seen = []

    def hook(*arguments):
        if not arguments:
            return "hook", "hook"
        stages, assemble = arguments[1], arguments[1]["hsaco"]
        stages["hsaco"] = lambda text, metadata: seen.append(text) or assemble(text, metadata)
        return None

    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", hook)
    monkeypatch.setattr(triton.knobs.compilation, "always_compile", True)
    wavejit.triton.enable()
    compile_softmax()
    wavejit.triton.disable()
    assert "s_endpgm" in seen[0]


def test_configurations_that_share_their_lowering_get_the_code_of_a_compile_alone(monkeypatch):
    backend, lowered = triton.backends.backends["amd"].compiler, []
    wavejit.triton.enable()
    lower = backend.make_llir
    monkeypatch.setattr(
        backend, "make_llir", staticmethod(lambda *it: lowered.append(it) or lower(*it))
    )
    variants = [{"waves_per_eu": 1}, {"waves_per_eu": 4}, {"waves_per_eu": 4, "kpack": 2}]
    shared = [compile_softmax(**it) for it in variants]
    assert len(lowered) == 1
    monkeypatch.setattr(triton.knobs.compilation, "always_compile", True)
    for kernel, variant in zip(shared, variants, strict=True):
        alone = compile_softmax(**variant)
        assert (kernel.kernel, kernel.metadata.shared) == (alone.kernel, alone.metadata.shared)
    assert shared[0].kernel != shared[1].kernel


def test_disable_undoes_every_patch():
    from triton._C.libtriton import ir, llvm

    def patched():
        start = triton.compiler.CompiledKernel.__init__
        return ir.pass_manager.run, llvm.optimize_module, triton.runtime.cache.triton_key, start

    before = patched()
    wavejit.triton.enable()
    assert all(old != new for old, new in zip(before, patched(), strict=True))
    assert triton.runtime.cache.triton_key() == before[2]()
    wavejit.triton.disable()
    assert patched() == before


def test_a_remembered_hash_is_never_stale(tmp_path, monkeypatch):
    from wavejit.triton.backend import _fingerprint

    library = tmp_path / "package/_C/library.so"
    library.parent.mkdir(parents=True)
    library.write_text("one")

    def recall(compute):
        return _fingerprint.recall(compute, str(tmp_path / "package"), tmp_path)

    assert (recall(lambda: "too new"), recall(lambda: "to keep")) == ("too new", "to keep")
    monkeypatch.setattr(_fingerprint, "_SETTLED_NS", 0)
    assert (recall(library.read_text), recall(lambda: "not asked")) == ("one", "one")
    before = library.stat()
    time.sleep(0.02)  # a tick of the file system's clock
    library.write_text("two")
    os.utime(library, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert recall(library.read_text) == "two"


@pytest.mark.skipif(triton.__version__ < "3.9", reason="it does not export the switch")
def test_mlir_is_verified_after_each_long_stage(monkeypatch):
    from triton._C.libtriton import ir

    wavejit.triton.enable()
    monkeypatch.setattr(triton.knobs.compilation, "always_compile", True)
    verify = ir.module.verify
    monkeypatch.setattr(ir.module, "verify", lambda it: "llvm.func" not in str(it) and verify(it))
    for _ in range(8):  # where the objects lie decides how they are found
        with pytest.raises(RuntimeError, match="PassManager::run failed"):
            compile_softmax()


def test_occupancy_counts_the_lds_of_the_launch():
    types = {"c": "*fp32", "a": "*fp16", "b": "*fp16", "depth": "i32", "TILE": "constexpr"}
    wavejit.triton.enable()
    source = ASTSource(matmul, types, {"TILE": 64})
    kernel = triton.compile(source, GPUTarget("hip", "gfx942", 64), {"num_warps": 1})
    code = pickle.loads(pickle.dumps(wavejit.triton.code_object(kernel)))
    plain = wavejit.CodeObject.from_bytes(kernel.kernel)
    assert code.occupancy("matmul") == plain.occupancy("matmul", kernel.metadata.shared)
    assert plain.with_dynamic_lds(65536).kernels["matmul"].occupancy == 1
    assert f" {kernel.metadata.shared} " in str(code)


@triton.jit
def prints(x):
    tl.device_print("x", tl.load(x + tl.arange(0, 64)))


def test_a_kernel_that_prints_gains_no_scratch(capfd):
    wavejit.triton.enable(spills="reject")
    wavejit.triton.run(prints, 1, np.arange(64, dtype=np.int32), device="gcn", num_warps=1)
    assert "x: 63" in capfd.readouterr().out


def test_spill_policy_applies_to_triton_kernels():
    wavejit.triton.enable(spills="reject", kernel_options={"*": {"max_vgprs": 16}})
    with pytest.raises(wavejit.SpillError, match="softmax"):
        compile_softmax(span=2048, num_warps=1)


def test_a_kernel_that_wavejit_cannot_serve_goes_to_triton_with_one_warning(monkeypatch):
    variants = [{"span": 512, "waves_per_eu": it} for it in (1, 2)]  # which share their lowering
    stock = [compile_softmax(**it).asm["hsaco"] for it in variants]
    compiler = wavejit.Compiler()
    wavejit.triton.enable(compiler)
    compile_ir = compiler.compile
    monkeypatch.setattr(compiler, "compile", lambda ir, **rest: compile_ir(ir + "novel", **rest))
    with pytest.warns(RuntimeWarning, match="'softmax' to Triton.*expected top-level") as caught:
        assert [compile_softmax(**it).asm["hsaco"] for it in variants] == stock
        compile_softmax(span=1024)
    assert [it.category for it in caught].count(RuntimeWarning) == 1


@triton.jit
def batched_matmul(c, a, b):
    i = tl.arange(0, 16 * 32 * 32)
    product = tl.dot(tl.load(a + i).reshape(16, 32, 32), tl.load(b + i).reshape(16, 32, 32))
    tl.store(c + i, product.reshape(16 * 32 * 32))


def test_a_kernel_that_spills_needs_no_layout_parsed():
    wavejit.triton.enable(spills="allow", kernel_options={"*": {"max_vgprs": 96}})
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 16, 32, 32)).astype(np.float16)
    c = np.zeros(a.shape, np.float32)
    kernel = wavejit.triton.run(batched_matmul, 1, c, a, b, arch="gfx1100", device="gcn")
    assert kernel.info.scratch_bytes > 0
    np.testing.assert_array_equal(c, a @ b)


@pytest.mark.filterwarnings("ignore:wavejit leaves")
def test_counted_waits_for_copies_to_lds_stay_counted():
    types = dict.fromkeys("abc", "*fp16") | {"depth": "i32", "TILE": "constexpr"}
    types = {name: types[name] for name in matmul.arg_names}
    facts = {(place,): [["tt.divisibility", 16]] for place in range(4)}

    def counted_waits():
        source = ASTSource(matmul, types, {"TILE": 128}, facts)
        code = triton.compile(source, GPUTarget("hip", "gfx950", 64), {"num_stages": 3})
        return len(re.findall(r"vmcnt\([1-9]", code.asm["amdgcn"]))

    stock = counted_waits()
    wavejit.triton.enable()
    assert counted_waits() >= stock > 0


def test_accumulators_that_fill_the_registers_are_rejected_before_llvm_ir():
    types = {"c": "*fp32", "a": "*fp16", "b": "*fp16", "depth": "i32", "TILE": "constexpr"}

    def compile_matmul(tile, spills):
        wavejit.triton.enable(spills=spills)
        source = ASTSource(matmul, types, {"TILE": tile})
        return triton.compile(source, GPUTarget("hip", "gfx1201", 32), {"num_warps": 2})

    with pytest.raises(wavejit.SpillError, match="estimate.*take 256 of the 256") as caught:
        compile_matmul(128, "reject-early")
    assert caught.value.kernels[0].name == "matmul"
    assert wavejit.triton.code_object(compile_matmul(128, "allow")).kernels["matmul"].uses_stack
    assert compile_matmul(64, "reject-early").name == "matmul"


@pytest.fixture
def compile_only(monkeypatch):
    """A driver that names a GPU, which is all that `warmup` needs."""
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: GPUTarget("hip", "gfx942", 64),
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    monkeypatch.setattr(triton.knobs.amd, "use_buffer_ops", False)  # 3.6 needs PyTorch for them


def test_a_sweep_compiles_side_by_side_and_drops_what_spills(compile_only, monkeypatch):
    compiler = wavejit.Compiler(jobs=2)
    wavejit.triton.enable(compiler, spills="reject", kernel_options={"*": {"max_vgprs": 16}})
    both_started, compile_ir = threading.Barrier(2, timeout=60), compiler.compile
    first_two = threading.Semaphore(2)

    def meet_and_compile(ir, **options):
        if first_two.acquire(blocking=False):
            both_started.wait()
        return compile_ir(ir, **options)

    monkeypatch.setattr(compiler, "compile", meet_and_compile)
    configs = [triton.Config({"SPAN": span}, num_warps=1) for span in (64, 2048, 128, 4096)]
    tuned = triton.autotune(configs, key=[])(triton.jit(softmax.fn))
    x = triton.MockTensor(tl.float32)
    kept = tuned.warmup(x, x, 300, 200, grid=(1,))
    assert [it.src.constants[4,] for it in kept] == [64, 128]
    wavejit.triton.disable()
    assert triton.runtime.Autotuner.warmup.__module__ == "triton.runtime.autotuner"


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_run_matches_numpy_on_a_strided_array(arch):
    x = np.random.default_rng(0).standard_normal((5, 300), np.float32)[:, :200]
    out = np.zeros(x.shape, np.float32)
    wavejit.triton.run(softmax, (5,), out, x, 300, 200, SPAN=256, arch=arch, check=True)
    np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)


def test_run_matches_numpy_with_asynchronous_copies_and_matrix_cores():
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape).astype(np.float16) for shape in [(64, 128), (128, 64)])
    c = np.zeros((64, 64), np.float32)
    wavejit.triton.run(matmul, (1,), c, a, b, 128, TILE=64, arch="gfx950")
    np.testing.assert_allclose(c, a.astype(float) @ b, atol=1e-3)


def test_run_takes_decorators_grid_functions_and_foreign_types():
    x, out = np.arange(100, dtype=np.float32), np.zeros(100, np.float32)
    bits = wavejit.triton.reinterpret((x.view(np.uint32) >> 16).astype(np.uint16), tl.bfloat16)
    wavejit.triton.run(scale, lambda meta: (triton.cdiv(100, meta["SPAN"]),), out, bits, 0.5, n=100)
    np.testing.assert_array_equal(out, x * 0.5 + 10)


def test_run_reports_misuse_and_bugs():
    x = np.zeros(200, np.float32)
    with pytest.raises(wavejit.LaunchError, match="SPAN"):
        wavejit.triton.run(softmax, (1,), x, x, 300, 200)
    with pytest.raises(wavejit.LaunchError, match="argument 1.*negative stride"):
        wavejit.triton.run(softmax, (1,), x, x[::-1], 300, 200, SPAN=256)
    with pytest.raises(wavejit.KernelError, match="softmax"):
        wavejit.triton.run(softmax, (2,), x, x, 300, 200, SPAN=256, check=True)


def test_an_older_triton_is_refused_and_a_newer_one_is_tried(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "3.5.1")
    with pytest.raises(wavejit.OptionError, match=r"3\.6 to 3\.9, but 3\.5\.1"):
        wavejit.triton.enable()
    monkeypatch.setattr(triton, "__version__", "3.10.0")
    with pytest.warns(RuntimeWarning, match=r"tested with .* 3\.10\.0"):
        wavejit.triton.enable()
    monkeypatch.undo()


@pytest.mark.skipif(triton.__version__ < "3.9", reason="it knows neither GPU")
@pytest.mark.parametrize(("arch", "cause"), [("gfx1250", "entry sequence"), ("gfx1170", "gfx1170")])
def test_a_gpu_that_only_triton_can_serve_gets_tritons_code(arch, cause):
    source = ASTSource(store_scalar, {"out": "*fp32", "value": "fp32"})
    theirs = triton.compile(source, target=GPUTarget("hip", arch, 32)).asm["hsaco"]
    wavejit.triton.enable()
    with pytest.warns(RuntimeWarning, match=cause):
        assert triton.compile(source, target=GPUTarget("hip", arch, 32)).asm["hsaco"] == theirs


@triton.jit
def store_scalar(out, value):
    tl.store(out, value)


@triton.jit
def store_typed_scalars(out, narrow: tl.bfloat16, whole: tl.int32):
    tl.store(out, narrow.to(tl.float32))
    tl.store(out + 1, whole.to(tl.float32))


@pytest.mark.skipif(triton.__version__ < "3.9", reason="the rules are those of 3.9's launcher")
def test_scalars_are_cast_as_tritons_launcher_casts_them():
    out = np.zeros(3, np.float32)
    wavejit.triton.run(store_typed_scalars, 1, out, 1 + 2**-8 + 2**-9, 2**32 + 5)
    wavejit.triton.run(store_scalar, 1, out[2:], -1e300)
    assert out.tolist() == [1, 5, -np.inf]


@pytest.mark.parametrize("maker", ["triton", "wavejit"])
def test_the_gcn_device_runs_the_code_that_a_gpu_would_get(maker):
    if maker == "wavejit":
        wavejit.triton.enable()
    x = np.random.default_rng(0).standard_normal((4, 200), np.float32)
    out = np.zeros_like(x)
    kernel = wavejit.triton.run(softmax, 4, out, x, 200, 200, 256, device="gcn")
    np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(1, keepdims=True), 1e-5)
    assert bool(kernel.info.arguments[0].type) == (maker == "wavejit")  # only our note has types


@pytest.mark.parametrize(
    "order", ["wavejit triton llvmlite", "llvmlite triton wavejit", "triton wavejit llvmlite"]
)
def test_three_llvms_share_a_process(order):
    uses = {
        "wavejit": "import wavejit; wavejit.Jit('cpu')"
        ".load('define amdgpu_kernel void @k() {ret void}')"
        ".kernel('k').launch(grid=1, block=1)",
        "triton": "from triton._C.libtriton import llvm; llvm.init_targets()",
        "llvmlite": "import llvmlite.binding as b; b.initialize_all_targets();"
        "b.parse_assembly('').verify()",
    }
    script = "\n".join(uses[name] for name in order.split() * 2)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_oldest_triton_passes_these_tests_too(tmp_path):
    oldest = Path(sys.prefix, "oldest-triton")
    assert oldest.exists(), "scripts/setup --python installs it"
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-p", "no:cacheprovider"]
    command += ["-k", "not oldest and not three_llvms", "--basetemp", tmp_path / "run"]
    environment = os.environ | {"PYTHONPATH": str(oldest)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-3000:]
