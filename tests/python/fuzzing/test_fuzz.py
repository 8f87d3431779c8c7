"""Whatever comes in gets a right answer or a clear error. `./dev soak` draws further examples."""

import contextlib
import ctypes
import inspect
import io
import math
import re
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import EXCHANGEABLE_DTYPES, assert_matches, chance, describe, each, host, needs_cpu
from hypothesis import given
from hypothesis import strategies as st

import usmarray as xp

EXTREMES = [-(2**63), -(2**62), 2**40, 2**62, 2**63 - 1]
int64s = st.integers(-3, 6) | st.sampled_from(EXTREMES)
integers = int64s | st.sampled_from([65, 2**63, 2**64, -(2**70)])
junk = st.recursive(
    st.none() | st.booleans() | integers | st.floats() | st.text(max_size=4) | st.binary(max_size=2),
    lambda items: st.lists(items, max_size=3) | st.lists(items, max_size=3).map(tuple),
    max_leaves=5,
)


@contextlib.contextmanager
def may_refuse(function, context="", *, unless=False):
    try:
        yield
    except (ArithmeticError, BufferError, IndexError, MemoryError, TypeError, ValueError) as error:
        if unless:
            raise
        culprit = r"\w+|gpu:\d+" if isinstance(error, MemoryError) else f"{function}|Device"
        assert re.match(rf"({culprit}): ", str(error)) and len(str(error)) < 2000, (error, context)


def corrupted(valid, entries):
    """The dictionary `valid`, with up to three entries replaced."""
    changes = st.one_of(*(st.tuples(st.just(key), values) for key, values in entries.items()))
    return st.lists(changes, max_size=3).map(lambda pairs: valid | dict(pairs))


PARTS = [
    "cpu",
    "GPU",
    "cuda",
    "opencl",
    "custom",
    "0",
    "1",
    "-0",
    "+0",
    "9" * 11,
    ":",
    ":",
    ",",
    " ",
    "\0",
    "\ud800",
]
PART = r" *(cuda|level_zero|opencl|hip) *", r" *(cpu|gpu|accelerator|custom) *", r" *[0-9]{1,9} *"
ALTERNATIVE = "|".join(":".join(PART[i] for i in range(3) if chosen >> i & 1) for chosen in range(1, 8))


@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=2), max_size=6).map("".join))
def test_device_strings(text):
    is_valid = all(re.fullmatch(ALTERNATIVE, each, re.IGNORECASE | re.ASCII) for each in text.split(","))
    try:
        assert xp.Device(text) in xp.devices() and is_valid
    except xp.DeviceNotFoundError as error:
        assert ("nothing matches" if is_valid else "is not a device string") in str(error)


def numpys_answer(call):
    try:
        return np.asarray(call())
    except Exception:
        return np.asarray(None)


def assert_loads_as_in_numpy(data):
    expected = numpys_answer(lambda: np.load(io.BytesIO(data)))
    with may_refuse("load", unless=expected.dtype == "<i2" and expected.shape == (2, 3)):
        x = xp.load(io.BytesIO(data))
        if x.dtype.kind != "V":
            assert_matches(x, expected.astype(expected.dtype.newbyteorder("=")))


def npy(header):
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + b"\0\1" * 48


HEADER = {"descr": "<i2", "fortran_order": False, "shape": (2, 3)}
typestrs = st.from_regex(r"[<>|=]?[(0-9,)]{0,3}[a-zA-Z?][0-9]{0,2}", fullmatch=True) | junk
shapes = st.lists(integers | st.booleans(), max_size=4).map(tuple) | junk


@pytest.mark.filterwarnings("ignore")
@given(corrupted(HEADER, {"descr": typestrs, "fortran_order": junk, "shape": shapes, "other": junk}))
def test_npy_headers(header):
    assert_loads_as_in_numpy(npy(ascii(header).encode()))


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.integers(0, 80), st.integers(0, 2), st.binary(max_size=2)), max_size=3))
def test_npy_bytes(edits):
    data = bytearray(npy(ascii(HEADER).encode()))
    for start, length, replacement in edits:
        data[start : start + length] = replacement
    assert_loads_as_in_numpy(bytes(data))


@each("name", ["__sycl_usm_array_interface__", "__cuda_array_interface__"])
@given(st.data())
def test_interface_dictionaries(name, data):
    x = xp.zeros((2, 3))
    addresses = st.sampled_from([0, 1, 8, -x.data_ptr, 2**40, 2**63]).map(lambda offset: x.data_ptr + offset)
    entries = dict.fromkeys(["version", "mask", "offset", "syclobj"], junk)
    entries |= {"shape": shapes, "strides": shapes, "typestr": typestrs}
    # Any other number would be taken for the address of a stream.
    entries |= {
        "data": st.tuples(addresses, junk) | junk,
        "stream": st.sampled_from([0, -1, 1, 2, 2**63, "1"]),
    }
    valid = x.__sycl_usm_array_interface__ | {"strides": None}
    interface = data.draw(corrupted(valid, entries))
    with may_refuse("asarray", unless=repr(interface) == repr(valid) and hasattr(x, name)):
        y = xp.asarray(SimpleNamespace(**{name: interface}), copy=False)
        assert y.shape == tuple(interface["shape"]) and y.dtype == interface["typestr"]


class Tensor(ctypes.Structure):
    """DLManagedTensorVersioned, flattened."""

    _fields_ = [
        (name, getattr(ctypes, f"c_{kind}"))
        for name, kind in re.findall(
            r"(\w+):(\w+)",
            """major:uint32 minor:uint32 context:void_p deleter:void_p flags:uint64 data:void_p
            device:int32 id:int32 ndim:int32 code:uint8 bits:uint8 lanes:uint16
            shape:void_p strides:void_p offset:uint64""",
        )
    ]


@needs_cpu
@given(st.data())
def test_dlpack_tensors(data):
    memory, deletions = np.zeros(6), []
    deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(deletions.append)
    shape, strides = (np.resize(data.draw(st.lists(int64s, min_size=1, max_size=3)), 65) for _ in range(2))
    valid = {"major": 1, "deleter": ctypes.cast(deleter, ctypes.c_void_p).value, "data": memory.ctypes.data}
    valid |= {"device": 1, "ndim": 2, "code": 2, "bits": 64, "lanes": 1}
    valid |= {"shape": shape.ctypes.data, "strides": strides.ctypes.data}
    entries = dict.fromkeys(["major", "flags", "device", "id", "code", "lanes"], st.integers(-1, 40))
    entries |= dict.fromkeys(["data", "shape", "strides"], st.none())
    entries |= {"ndim": st.integers(-1, 65), "bits": st.sampled_from([0, 1, 8, 32, 128]), "offset": int64s}
    tensor = Tensor(**(fields := data.draw(corrupted(valid, entries))))
    is_sound = fields == valid and all(0 <= n <= 6 for n in [*shape, *strides])

    new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    capsule = new_capsule(("PyCapsule_New", ctypes.pythonapi))(
        ctypes.addressof(tensor), b"dltensor_versioned", None
    )
    producer = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (1, 0))
    with may_refuse("from_dlpack", unless=is_sound):
        assert xp.from_dlpack(producer, copy=False).shape == tuple(shape[: tensor.ndim])
    xp.synchronize()
    assert deletions == [ctypes.addressof(tensor)]


numbers = st.integers(-9, 9) | st.floats(-9, 9) | st.booleans()


@given(st.recursive(numbers | numbers | junk, lambda items: st.lists(items, max_size=3), max_leaves=12))
def test_nested_sequences(nest):
    expected = numpys_answer(lambda: nest)
    if expected.dtype in EXCHANGEABLE_DTYPES:
        assert_matches(xp.asarray(nest), expected)
    elif not isinstance(nest, bytes):
        with pytest.raises((OverflowError, TypeError, ValueError), match=r"^asarray: "):
            xp.asarray(nest)


bounds = st.none() | integers


@given(st.lists(junk | st.just(...) | st.builds(slice, bounds, bounds, bounds), max_size=4).map(tuple))
def test_subscripts(key):
    a = np.arange(24).reshape(2, 3, 4)
    expected = numpys_answer(lambda: a[key])
    with may_refuse("__getitem__", unless=expected.dtype == a.dtype):
        assert_matches(xp.asarray(a)[key], expected)


def any_array():
    shape = chance.choice(
        [(), (0,), (1,), (3,), (3,), (3, 3), (3, 0), (2, 1, 3), (0, 2**40), (2**40, 0), (1,) * 64]
    )
    dtype = chance.choice([xp.bool, xp.int8, xp.int64, xp.uint64, xp.float16, xp.float64, xp.complex64])
    return xp.astype(xp.full(shape, any_integer(EXTREMES)), dtype)


def any_integer(extremes=(*EXTREMES, 65, 2**63, -(2**70))):
    return chance.choice(extremes) if chance.random() < 0.4 else chance.randint(-3, 3)


def any_argument(name):
    def several(make):
        return lambda: chance.choice([tuple, list])(make() for _ in range(chance.randrange(4)))

    def other():
        words = ["C", "F", "host", "clip", "wrap", "right", "ij", "edge", "reflect", "integral", "�"]
        return chance.choice(
            [
                *words,
                xp.int8,
                xp.float32,
                xp.complex128,
                None,
                True,
                0.5,
                1e300,
                -math.inf,
                math.nan,
                1j,
                b"",
                {},
            ]
        )

    if re.fullmatch(r"x\d?|indices|out|condition|mask", name) and chance.random() < 0.9:
        return any_array()
    return chance.choice(
        [any_array, any_integer, any_integer, several(any_integer), several(any_array), other]
    )()


def parameters_of(function):
    """The names of the required ones, and of the others."""
    listed = inspect.signature(function).parameters.values()
    required = [p.name for p in listed if p.default is p.empty and p.kind < p.KEYWORD_ONLY]
    return required, [p.name for p in listed if p.name not in required and p.kind != p.POSITIONAL_ONLY]


# The others name files, take functions, or raise what the standard or NumPy demands.
FUNCTIONS = {
    name
    for name in xp.__all__
    if inspect.isroutine(getattr(xp, name)) and getattr(xp, name) is not getattr(np, name, None)
}
FUNCTIONS -= {"save", "savez", "savez_compressed", "load", "defaults", "fuse", "fusing", "from_dlpack"}
FUNCTIONS -= {"apply_along_axis", "fromfunction", "piecewise", "cov"}


@pytest.mark.filterwarnings("ignore")
def test_any_function_with_any_arguments():
    for name in sorted(FUNCTIONS):
        required, optional = parameters_of(getattr(xp, name))
        for _ in range(30 * (len(required) + len(optional))):
            positional = [any_argument(each) for each in required]
            keywords = {each: any_argument(each) for each in optional if chance.random() < 0.3}
            with may_refuse(r"\w+", f"{name}: {describe([*positional, *keywords.items()])}"):
                result = getattr(xp, name)(*positional, **keywords)
                if isinstance(result, xp.Array) and math.prod(n or 1 for n in result.shape) < 10**4:
                    assert host(result).shape == result.shape
