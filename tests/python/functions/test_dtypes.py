"""Dtypes and their promotion."""

import itertools

import ml_dtypes
import numpy as np
import reference
from helpers import COMPLEXES, DTYPES, INTEGERS, REALS

import usmarray as xp


def test_dtypes_are_numpys():
    for dtype in DTYPES:
        assert isinstance(getattr(xp, dtype.name), np.dtype) and getattr(xp, dtype.name) == dtype
        for spelling in dtype, dtype.type, dtype.name:
            assert xp.empty(1, dtype=spelling).dtype == dtype


def test_promotion_of_every_pair():
    for a, b in itertools.product(DTYPES, DTYPES):
        want = reference.promote_types(a, b)
        assert xp.result_type(a, b) == xp.result_type(xp.empty(0, dtype=a), b) == want, (a, b)
        assert xp.can_cast(a, b) is (want == b), (a, b)


def test_python_scalars_change_only_the_kind():
    for dtype, scalar in itertools.product(DTYPES, [True, 1, 1.0, 1j]):
        want = reference.promote(np.empty(0, dtype), scalar)
        assert xp.result_type(dtype, scalar) == xp.result_type(scalar, dtype) == want, (dtype, scalar)


def test_limits_are_numpys():
    for dtype in INTEGERS + REALS + COMPLEXES:
        ours, numpys = (xp.iinfo, np.iinfo) if dtype in INTEGERS else (xp.finfo, ml_dtypes.finfo)
        fields = ["min", "max"] if dtype in INTEGERS else ["min", "max", "eps", "smallest_normal"]
        number, want = int if dtype in INTEGERS else float, numpys(dtype)
        for info in ours(dtype), ours(xp.empty(0, dtype=dtype)):
            assert (info.bits, info.dtype) == (want.bits, reference.real_part(dtype))
            for field in fields:
                assert type(getattr(info, field)) is number, (dtype, field)
                assert getattr(info, field) == number(getattr(want, field)), (dtype, field)


def test_isdtype():
    kinds = {
        "bool": DTYPES[:1],
        "signed integer": INTEGERS[:4],
        "unsigned integer": INTEGERS[4:],
        "integral": INTEGERS,
        "real floating": REALS,
        "complex floating": COMPLEXES,
        "numeric": DTYPES[1:],
        xp.int8: [xp.int8],
        (xp.uint8, "complex floating"): [xp.uint8, *COMPLEXES],
    }
    for kind, members in kinds.items():
        assert [dtype for dtype in DTYPES if xp.isdtype(dtype, kind)] == members, kind
