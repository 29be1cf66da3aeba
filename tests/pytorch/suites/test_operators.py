"""What kernel libraries ask of PyTorch beyond tensors. Each test would pass on a GPU too."""

import io

import pytest
import torch
import triton
import triton.language as tl
from torch.utils.checkpoint import checkpoint


@triton.jit
def fill(out, value, n):
    tl.store(out + tl.arange(0, 64), value, tl.arange(0, 64) < n)


def sevens(x):
    assert x.is_cuda
    out = torch.empty(x.shape, device=x.device)
    fill[(1,)](out, 7.0, out.numel())
    return out


def test_a_replaced_operator_serves_the_gpu_alone_and_only_while_its_library_lives():
    x = torch.ones(64, device="cuda")
    library = torch.library.Library("aten", "IMPL")
    library.impl("neg", sevens, "CUDA")
    assert (-x).tolist() == [7] * 64
    assert (-x.cpu()).tolist() == [-1] * 64
    library._destroy()
    assert (-x).tolist() == [-1] * 64


def test_an_operator_within_a_host_operator_stays_on_the_host():
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("abs", sevens, "CUDA")
        assert torch.nn.functional.l1_loss(torch.ones(8), torch.zeros(8)) == 1
        assert torch.nn.functional.l1_loss(torch.ones(8).cuda(), torch.zeros(8).cuda()) == 7


def test_a_number_reaches_the_hosts_own_operator():
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("mul.Tensor", lambda x, _: sevens(x), "CUDA")
        products = torch.arange(3) * 0.5, torch.tensor(3, dtype=torch.int8) * 2, torch.ones(1) * 3
    assert [(it.dtype, it.tolist()) for it in products] == [
        (torch.float32, [0, 0.5, 1]),
        (torch.int8, 6),
        (torch.float32, [3]),
    ]


def test_a_replaced_factory_is_told_of_the_gpu():
    def ones(size, device, **_):
        return sevens(torch.empty(size, device=device))

    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("ones", ones, "CUDA")
        assert (torch.ones(3, device="cuda").tolist(), torch.ones(1).tolist()) == ([7] * 3, [1])


@pytest.mark.parametrize("order", ["cuda cpu", "cpu cuda"])
def test_a_custom_operator_has_a_body_for_each_device(order):
    bodies = {"cuda": sevens, "cpu": lambda x: x + 1}
    first, second = order.split()
    name, schema = f"suite::{first}_first", "(Tensor x) -> Tensor"
    operator = torch.library.custom_op(
        name, bodies[first], mutates_args=(), device_types=first, schema=schema
    )
    operator.register_kernel(second, bodies[second])
    assert operator(torch.ones(4, device="cuda")).tolist() == [7] * 4
    assert operator(torch.ones(4)).tolist() == [2] * 4


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_recomputes_on_the_gpu(reentrant):
    x = torch.ones(4, device="cuda", requires_grad=True)
    checkpoint(lambda x: x.sin() * sevens(x), x, use_reentrant=reentrant).sum().backward()
    torch.testing.assert_close(x.grad, 7 * x.cos())


def test_a_saved_tensor_comes_back_where_it_was_or_where_it_is_sent():
    file = io.BytesIO()
    torch.save([torch.ones(3), torch.ones(3, device="cuda")], file)
    for place, expected in [(None, "cpu cuda"), ("cuda", "cuda cuda"), ("cpu", "cpu cpu")]:
        loaded = torch.load(io.BytesIO(file.getvalue()), map_location=place)
        assert [it.device.type for it in loaded] == expected.split()
        assert [it.tolist() for it in loaded] == [[1] * 3] * 2


def child(_, on_host, on_gpu):
    assert not on_host.is_cuda and sevens(on_gpu).tolist() == [7] * 4


def test_a_spawned_child_has_the_gpu():
    torch.multiprocessing.spawn(child, (torch.ones(4), torch.ones(4, device="cuda")))


def test_a_kernel_takes_pinned_memory_beside_the_gpus():
    @triton.jit
    def copy(out, source):
        tl.store(out, tl.load(source))

    out = torch.zeros(1, device="cuda")
    copy[(1,)](out, torch.ones(1, pin_memory=True))
    assert out == 1


def test_the_default_generator_has_a_seed_and_an_offset():
    torch.manual_seed(5)
    generator = torch.cuda.default_generators[torch.cuda.current_device()]
    state = generator.get_state()
    state.view(torch.int64)[1] += 8
    generator.set_state(state)
    assert generator.get_state().view(torch.int64).tolist() == [5, 8]


def test_a_view_with_no_stride_leaves_its_storage_to_the_kernel():
    x = torch.zeros(64, device="cuda")
    fill[(1,)](x.as_strided((4,), (0,)), 7.0, 64)
    assert x.tolist() == [7] * 64
