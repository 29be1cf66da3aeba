"""GCN as people and other compilers write it."""

import pytest

EMPTY = 'define amdgpu_kernel void @"{}"() {{\n  ret void\n}}\n'


@pytest.fixture(scope="module")
def plain(compile_ir):
    return compile_ir(EMPTY.format("k"), emit="gcn")


@pytest.mark.parametrize(
    "opening",
    [
        "/*\n * A licence.\n */\n",
        "/**/ // two\n",
        "# A note\n",
        "TILE = 64\n",
        "; a/b\n_N=1\n",
        "target_size = 4\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_it_may_open_with_comments_and_constants(compile_ir, plain, opening, encoding):
    assert compile_ir((opening + plain.listing).encode(encoding)).kernels == plain.kernels


def test_its_target_may_have_the_newer_spelling(compile_ir, plain):
    newer = plain.listing.replace("amdgcn-amd-amdhsa--", "amdgpu9.42-amd-amdhsa-unknown-")
    assert newer != plain.listing
    assert bytes(compile_ir(newer, arch=None)) == bytes(compile_ir(plain.listing))


@pytest.mark.parametrize("name", ["ops::add<f32, 4>", "größe", "add-one", "stage;2", "it's//so"])
def test_a_name_in_quotes_comes_back(compile_ir, name):
    listing = compile_ir(EMPTY.format(name), emit="gcn").listing
    assert list(compile_ir(listing).kernels) == [name]


def test_ir_that_mentions_the_metadata_is_still_ir(compile_ir):
    assert list(compile_ir("/* no .amdgpu_metadata */\n" + EMPTY.format("k")).kernels) == ["k"]
