"""Functions under `torch.compile`, against their eager results."""

import pytest
import torch
import torch.nn.functional as F
from test_operators import fill


def only_on_a_gpu(x, y):
    assert x.is_cuda and x.device.type == "cuda"
    return x * torch.arange(x.shape[1], device="cuda") + torch.ones_like(y, device=x.device).cuda()


def with_a_kernel_of_its_own(x, y):
    scale = torch.empty(48, device=x.device)
    fill[(1,)](scale, 3.0, 48)
    with torch.cuda.device(x.device.index):
        return x * scale + y


def with_a_graph_break(x, y):
    x = x.sin() + y
    torch._dynamo.graph_break()
    return x * torch.full((1,), 2.0, device=x.device)


FUNCTIONS = {
    "gelu": lambda x, y: F.gelu(x) * y,
    "softmax": lambda x, y: (x + y).softmax(-1),
    "layer_norm": lambda x, y: F.layer_norm(x, (48,), y[0], y[1]),
    "variance": lambda x, y: (x * y).var(0) + x.amax(0),
    "cross_entropy": lambda x, y: F.cross_entropy(x, y.argmax(1)) + y.mean(),
    "cumsum": lambda x, y: (x * y).cumsum(1),
    "matmul": lambda x, y: (x @ y.T).tanh().sum(1),
    "only_on_a_gpu": only_on_a_gpu,
    "with_a_kernel_of_its_own": with_a_kernel_of_its_own,
    "with_a_graph_break": with_a_graph_break,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_results_and_gradients_match(name):
    torch.manual_seed(0)
    inputs = [torch.randn(24, 48, device="cuda", requires_grad=True) for _ in range(2)]
    function = FUNCTIONS[name]
    outcomes = []
    for way in (function, torch.compile(function, fullgraph=function is not with_a_graph_break)):
        result = way(*inputs)
        assert result.is_cuda
        outcomes.append(
            (result, torch.autograd.grad(result.square().sum(), inputs, allow_unused=True))
        )
    torch.testing.assert_close(*outcomes, rtol=1e-4, atol=1e-3)


def test_a_graph_break_is_refused_where_a_whole_graph_is_asked_for():
    x = torch.ones(4, device="cuda")
    with pytest.raises(torch._dynamo.exc.TorchDynamoException):
        torch.compile(with_a_graph_break, fullgraph=True)(x, x)
