import io
import json
from pathlib import Path

import numpy as np
import pytest

COPY = """
define amdgpu_kernel void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %bytes) {
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %bytes, i1 0)
  ret void
}
define amdgpu_kernel void @addresses(ptr addrspace(1) %out, ptr addrspace(1) %a,
                                     ptr addrspace(1) %b) {
  %second = getelementptr i64, ptr addrspace(1) %out, i32 1
  store ptr addrspace(1) %a, ptr addrspace(1) %out
  store ptr addrspace(1) %b, ptr addrspace(1) %second
  ret void
}
define amdgpu_kernel void @pair(ptr addrspace(1) %out, { i32, float } %value) {
  store { i32, float } %value, ptr addrspace(1) %out
  ret void
}
"""


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.ll").write_text(COPY)

    def launch(kernel, *words, **keywords):
        shape = ["--grid", 1, "--block", 1, "--device", "cpu"]
        return cli("run", "k.ll", "--kernel", kernel, *shape, "--out", "out", *words, **keywords)

    return launch


@pytest.mark.parametrize("separator", [[], ["--"]])
def test_result_matches_numpy_and_inputs_stay(cli, saxpy, tmp_path, separator):
    x, y = np.random.default_rng(0).standard_normal((2, 20, 15), np.float32)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", y)
    done = cli(
        *("run", saxpy, "--kernel", "saxpy", "--grid", 2, "--block", "256,1", "--out", "out"),
        *("--json", "--device", "cpu", "y.npy", *separator, "x.npy", -2.5, 300),
        cwd=tmp_path,
    )
    assert json.loads(done.stdout)["kernels"][0]["name"] == "saxpy"
    np.testing.assert_allclose(np.load(tmp_path / "out/0.npy"), y - 2.5 * x, atol=1e-6)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), y)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["0.npy", "1.npy"]


RECORD = np.dtype([("id", "u1"), ("размер", "<f4", (2,)), ("inner", [("x", "<i2")])], align=True)


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize(
    "array",
    [
        np.float16(1.5),
        np.zeros((0, 3), np.int8),
        np.array([True, False]),
        np.arange(24.0).reshape(2, 3, 4).T,
        np.arange(6, dtype=">i4").reshape(2, 3),
        (np.arange(3) + 1j).astype(">c8"),
        np.frombuffer(bytes(range(2 * RECORD.itemsize)), RECORD),
    ],
    ids=["scalar", "empty", "bool", "fortran", "big-endian", "complex", "records"],
)
def test_kernel_sees_c_order_and_the_file_keeps_dtype_and_shape(run, array):
    np.save("from.npy", array)
    np.save("to.npy", np.zeros(array.nbytes, np.uint8))
    run("copy", "to.npy", "from.npy", array.nbytes)
    native = array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("<"))
    assert np.load("out/0.npy").tobytes() == native.tobytes("C")
    saved = np.load("out/1.npy")
    assert (saved.dtype, saved.shape) == (array.dtype, array.shape)
    np.testing.assert_array_equal(saved, array)


def test_a_file_named_twice_is_one_aligned_buffer(run):
    np.save("o.npy", np.ones(2, np.uint64))
    np.save("a.npy", np.ones(3, np.uint8))
    run("addresses", "o.npy", "a.npy", "./a.npy")
    first, second = np.load("out/0.npy")
    assert first == second != 0 and first % 256 == 0
    run("addresses", "o.npy", "null", "a.npy")
    assert np.load("out/0.npy")[0] == 0


def test_a_record_serves_as_a_struct_by_value(run):
    value = np.array((7, 2.5), "i4,f4")
    np.save("value.npy", value)
    np.save("o.npy", np.zeros_like(value))
    run("pair", "o.npy", "value.npy")
    assert np.load("out/0.npy") == value


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


GOOD = saved(np.zeros(4, np.float32))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a .npy"),
        (b"PK\3\4", ".npz"),
        (GOOD[:40], "cut short"),
        (GOOD[:-1], "cut short"),
        (GOOD + b"x", "holds 17"),
        (GOOD.replace(b"<f4", b"<q4"), "dtype"),
        (GOOD.replace(b"(4,)", b"(-4)"), "shape"),
        (GOOD.replace(b"(4,), }" + b" " * 20, b"(4611686018427387908,), }  "), "overflows"),
        (saved(np.array([None])), "Python objects"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_array_is_refused_with_its_cause(run, data, cause):
    Path("bad.npy").write_bytes(data)
    message = run("copy", "bad.npy", "null", 0, status=1).stderr
    assert "bad.npy" in message and cause in message and not Path("out").exists()


def test_a_launch_that_does_not_fit_is_refused(run):
    assert "'copy'" in run("kopy", status=1).stderr
    assert "3" in run("copy", "null", status=1).stderr
    assert "argument 2" in run("copy", "null", "null", "many", status=1).stderr
    assert "argument 2" in run("copy", "null", "null", "1.5", status=1).stderr
    assert "absent.npy" in run("copy", "absent.npy", "null", 0, status=1).stderr


def test_out_never_overwrites_an_input(run):
    Path("out").mkdir()
    np.save("out/0.npy", np.zeros(1))
    assert "overwrite" in run("copy", "out/0.npy", "null", 0, status=1).stderr


def test_a_wild_access_is_status_1_with_or_without_the_checks(run):
    np.save("a.npy", np.zeros(4, np.uint8))
    assert "null pointer" in run("addresses", "null", "a.npy", "a.npy", status=1).stderr
    assert "check" in run("addresses", "--no-check", "null", "a.npy", "a.npy", status=1).stderr
    assert not Path("out").exists()


def test_a_named_gpu_is_never_swapped_for_the_cpu(run, monkeypatch):
    monkeypatch.setenv("WAVEJIT_HIP_LIBRARY", "./absent.so")
    assert "absent.so" in run("copy", "--device", "hip", "null", "null", 0, status=1).stderr
