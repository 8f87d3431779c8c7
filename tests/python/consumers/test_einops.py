"""einops, through its own backends and through the array API."""

import pytest
from helpers import assert_same_outcome, each, expressions, run_python, tables

pytest.importorskip("einops")


@expressions("""
    rearrange(a, "(p q) c -> c q p", p=2); rearrange([a, a * 2], "n r c -> r (n c)")
    repeat(a, "r c -> r k c", k=3); reduce(a, "(p q) c -> p", "mean", p=3); reduce(i, "r c -> c", "max")
    pack([a, a[:, 0]], "r *")[0]; unpack(a, [(2, 3), (), (1,)], "r *")
""")
@each("module", ["einops", "einops.array_api"])
def test_the_outcome_is_numpys(module, code):
    assert_same_outcome(code, lambda place: vars(pytest.importorskip(module)) | tables(place))


def test_einsum():
    from einops import einsum

    assert_same_outcome(
        "einsum(a, i, 'row inner, column inner -> row column')",
        lambda place: {"einsum": einsum} | tables(place),
    )


def test_an_import_hook_without_find_spec_is_passed_over():
    run_python(
        "import sys; sys.meta_path.insert(1, object()); import einops; einops.repeat(xp.ones(1), 'n -> n 2')"
    )
