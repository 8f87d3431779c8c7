"""What each function should return, computed by NumPy. A function that is not defined here is NumPy's own."""

import math
from dataclasses import dataclass
from functools import partial, reduce

import ml_dtypes
import numpy as np

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
HALVES = (np.dtype("float16"), BFLOAT16)
BOOLEAN, INTEGER, REAL, COMPLEX = range(4)
DEFINITIONS = {}


@dataclass
class Near:
    """A result of `dtype` within `ulps * eps * scale` of `values`, which are more precise than it."""

    values: np.ndarray
    dtype: np.dtype
    ulps: float
    scale: np.ndarray | None = None  # the magnitude of `values` by default
    signed_zeros: bool = False


@dataclass
class Refusal:
    """The call must raise `error`."""

    error: type


def expected(name, *args, **kwargs):
    return (DEFINITIONS.get(name) or getattr(np, name))(*args, **kwargs)


def defines(*names):
    """Registers a reference, which is told the name that it stands for."""

    def register(function):
        DEFINITIONS.update({name: partial(function, name) for name in names})
        return function

    return register


# Types


def kind(dtype):
    return {"b": BOOLEAN, "i": INTEGER, "u": INTEGER, "c": COMPLEX}.get(np.dtype(dtype).kind, REAL)


def is_weak(operand):
    return type(operand) in (bool, int, float, complex)


def promote_types(a, b):
    if BFLOAT16 not in (a, b):
        return np.promote_types(a, b)
    other = b if a == BFLOAT16 else a
    return BFLOAT16 if other == BFLOAT16 or other.itemsize == 1 else np.promote_types("float32", other)


def promote(*operands):
    dtype = reduce(promote_types, [a.dtype for a in operands if not is_weak(a)])
    for scalar in filter(is_weak, operands):
        if kind(type(scalar)) > kind(dtype):
            dtype = promote_types(dtype, np.dtype("complex64" if kind(dtype) == REAL else type(scalar)))
    return dtype


def floating(dtype):
    return dtype if kind(dtype) >= REAL else np.promote_types(dtype, "float16")


def double_if_integral(dtype):
    return dtype if kind(dtype) >= REAL else np.dtype("float64")


def accumulator(dtype):
    return dtype if kind(dtype) >= REAL else np.dtype("uint64" if dtype.kind == "u" else "int64")


def real_part(dtype):
    return np.finfo(dtype).dtype if kind(dtype) == COMPLEX else dtype


def epsilon(dtype):
    """That of the type in which `dtype` computes."""
    return float(np.finfo("float32" if dtype in HALVES else dtype).eps)


def computed(a):
    return a.astype("float32") if a.dtype in HALVES else a


def cast(a, dtype):
    return computed(np.asarray(a)).astype(dtype)


def precise(a):
    wider = np.longdouble if real_part(a.dtype).itemsize == 8 else np.float64
    return a.astype(np.promote_types(wider, "complex64") if kind(a.dtype) == COMPLEX else wider)


@defines("astype")
def astype(_, a, dtype):
    if kind(a.dtype) == COMPLEX and kind(dtype) in (INTEGER, REAL):
        return Refusal(TypeError)
    return cast(cast(a, "int64") if (kind(a.dtype), kind(dtype)) == (REAL, INTEGER) else a, dtype)


# Elementwise functions


def words(text):
    return set(text.split())


TRANSCENDENTAL = words("""exp exp2 expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh angle rsqrt cbrt hypot logaddexp logaddexp2 atan2""")
COMPARISONS = words("equal not_equal less less_equal greater greater_equal")
SHIFTS = words("bitwise_left_shift bitwise_right_shift")
BITWISE = SHIFTS | words("bitwise_and bitwise_or bitwise_xor bitwise_invert")
LOGICAL = words("logical_and logical_or logical_xor logical_not")
NOT_FOR_BOOL = words("subtract negative positive sign")
NOT_FOR_COMPLEX = words("""floor_divide remainder fmod ceil floor trunc copysign nextafter signbit rsqrt cbrt
    hypot logaddexp logaddexp2 heaviside atan2""")
BOOL_AS_INT8 = SHIFTS | words("square floor_divide remainder fmod pow")
INTEGER_AS_FLOAT = TRANSCENDENTAL | words("sqrt heaviside copysign nextafter isfinite isinf isnan signbit")
INTEGER_AS_DOUBLE = words("divide reciprocal")
KEEPS_INTEGERS = words("ceil floor trunc round conj")
INEXACT_IF_COMPLEX = words("multiply divide square reciprocal abs sign sqrt")
BINARY = COMPARISONS | SHIFTS
BINARY |= words("""add subtract multiply divide floor_divide remainder fmod gcd lcm pow copysign nextafter
    maximum minimum bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor hypot logaddexp
    logaddexp2 heaviside atan2""")
UNARY = (BITWISE | LOGICAL | NOT_FOR_BOOL | INTEGER_AS_FLOAT | KEEPS_INTEGERS | INEXACT_IF_COMPLEX) - BINARY


def compute_dtype(name, operands):
    """None if the function refuses these operands."""
    dtype = promote(*operands)
    if name in ("gcd", "lcm") and kind(dtype) != INTEGER:
        return None
    if name in (NOT_FOR_BOOL, (), BITWISE, BITWISE | NOT_FOR_COMPLEX)[kind(dtype)]:
        return None
    if name in INTEGER_AS_FLOAT and kind(dtype) < REAL:
        return reduce(promote_types, [floating(dtype if is_weak(a) else a.dtype) for a in operands])
    if name in INTEGER_AS_DOUBLE:
        return double_if_integral(dtype)
    return np.dtype("int8") if name in BOOL_AS_INT8 and kind(dtype) == BOOLEAN else dtype


def approximate(name, dtype, operands):
    """Six ULPs is the most that OpenCL, and so SYCL, allows these real functions; it allows pow 16."""
    wide = [precise(a) for a in np.broadcast_arrays(*operands)]
    values = 1 / np.sqrt(*wide) if name == "rsqrt" else getattr(np, name)(*wide)
    scale = abs(values)
    if name.startswith("logaddexp"):  # the last addition may cancel
        scale = scale + abs(np.maximum(*wide))
    if name in ("pow", "exp2") and kind(dtype) == COMPLEX:  # the exponential magnifies its argument's error
        exponent = wide[0] if name == "exp2" else wide[1] * np.log(np.where(wide[0] == 0, 1, wide[0]))
        scale = scale * (1 + abs(exponent))
    ulps = 16 if name == "pow" else 8 if kind(dtype) == COMPLEX else 6
    return Near(
        values, real_part(dtype) if name in ("abs", "angle") else dtype, ulps, scale, signed_zeros=True
    )


@defines(*UNARY, *BINARY)
def elementwise(name, *operands):
    dtype = compute_dtype(name, operands)
    if dtype is None:
        return Refusal(TypeError)
    if name in COMPARISONS and all(kind(np.asarray(a).dtype) < REAL for a in operands):
        return getattr(np, name)(*operands)  # exact, even between int64 and uint64
    operands = [cast(a, dtype) for a in operands]
    a, b = operands[0], operands[-1]
    if name in KEEPS_INTEGERS and kind(dtype) < REAL:
        return a
    if name == "pow" and kind(dtype) == INTEGER:
        return np.where(b >= 0, a ** np.maximum(b, 0), np.where(abs(a) == 1, a ** (b & 1), 0))
    if name in TRANSCENDENTAL or name == "pow" or (name in INEXACT_IF_COMPLEX and kind(dtype) == COMPLEX):
        return approximate(name, dtype, operands)
    if name == "nextafter":
        return np.where(a == b, b, np.nextafter(a, b))
    result = getattr(np, name)(*map(computed, operands))
    if name == "floor_divide" and kind(dtype) == REAL:
        # NumPy's own can be off by one. From 2^precision on, floor(a / b) is rounded twice.
        exact = np.where(np.isinf(a) | np.isinf(b), precise(a) / precise(b), precise(a) // precise(b))
        return Near(exact, dtype, 1, np.where(abs(exact) * epsilon(dtype) < 2, 0, abs(exact)), True)
    if name in ("maximum", "minimum", "sign") and kind(dtype) == REAL:
        return Near(result, dtype, 0)  # either zero will do
    return result if result.dtype == bool else result.astype(dtype)


@defines("clip")
def clip(_, a, min=None, max=None):
    result = computed(a)
    for bound, limit in (min, np.maximum), (max, np.minimum):
        if bound is not None:
            result = limit(result, computed(cast(bound, a.dtype)))
    return result.astype(a.dtype)


@defines("diff")
def diff(_, a, **kwargs):
    """Half types round once."""
    dtype = np.diff(a, **kwargs).dtype
    return np.diff(computed(a), **kwargs).astype(dtype)


@defines("where")
def where(_, condition, a, b):
    return np.where(condition, cast(a, promote(a, b)), cast(b, promote(a, b)))


# Sums and products

REDUCTIONS = words("sum prod mean min max var std argmin argmax all any count_nonzero logsumexp")


def summed(function, dtype, *operands, ulps=8):
    """`function` adds up products of `operands`. If all partial sums are small integers, nothing rounds."""
    operands = [cast(a, dtype) for a in operands]
    if kind(dtype) < REAL:
        return np.asarray(function(*operands)).astype(dtype)
    doubles = [a.astype("complex128" if kind(dtype) == COMPLEX else "float64") for a in operands]
    scale = function(*map(abs, doubles))
    if np.max(scale, initial=0) <= 2 / epsilon(dtype) and all((a == np.rint(a)).all() for a in doubles):
        return Near(function(*doubles), dtype, 0)
    return Near(function(*map(precise, operands)), dtype, ulps, scale)


def line_length(a, axis):
    return a.size if axis is None else math.prod(a.shape[i] for i in np.atleast_1d(axis))


@defines("sum", "cumsum", "cumulative_sum")
def total(name, a, dtype=None, **kwargs):
    return summed(partial(getattr(np, name), **kwargs), np.dtype(dtype or accumulator(a.dtype)), a)


@defines("prod", "cumprod", "cumulative_prod")
def product(name, a, dtype=None, **kwargs):
    a = cast(a, dtype or accumulator(a.dtype))
    if kind(a.dtype) < REAL:
        return getattr(np, name)(a, dtype=a.dtype, **kwargs)
    return Near(getattr(np, name)(precise(a), **kwargs), a.dtype, 2 * line_length(a, kwargs.get("axis")))


@defines("matmul", "vecdot", "tensordot")
def contraction(name, a, b, **kwargs):
    """These sums need not be pairwise, so their error grows with their length."""
    return summed(partial(getattr(np, name), **kwargs), promote(a, b), a, b, ulps=4 + math.sqrt(a.size))


@defines("mean")
def mean(_, a, axis=None, dtype=None, keepdims=False):
    a = cast(a, dtype or double_if_integral(a.dtype))
    values, scale = (np.sum(v, axis, keepdims=keepdims) for v in (precise(a), abs(precise(a))))
    return Near(values / line_length(a, axis), a.dtype, 8, scale / line_length(a, axis))


@defines("var", "std")
def spread(name, a, axis=None, correction=0, keepdims=False):
    dtype, n = double_if_integral(a.dtype), line_length(a, axis)
    a = precise(cast(a, dtype))
    centre = np.sum(a, axis, keepdims=True) / n
    var = np.sum(abs(a - centre) ** 2, axis, keepdims=keepdims) / (
        n - correction if n > correction else np.nan
    )
    # A stable method loses digits in proportion to |mean| / std; the textbook formula, to its square.
    std, offset = np.sqrt(var), abs(centre).reshape(var.shape)
    if name == "std":
        return Near(std, real_part(dtype), 16, std + offset)
    return Near(var, real_part(dtype), 16, var + offset * (std + 16 * epsilon(dtype) * offset))


@defines("logsumexp")
def logsumexp(_, a, axis=None, dtype=None, keepdims=False):
    a = cast(a, dtype or a.dtype)
    peak = np.nan_to_num(np.max(precise(a), axis, keepdims=True, initial=-np.inf), posinf=0, neginf=0)
    values = np.log(np.sum(np.exp(precise(a) - peak), axis, keepdims=keepdims))
    peak = peak.reshape(values.shape)
    return Near(values + peak, a.dtype, 8, 1 + abs(values) + abs(peak))


@defines("median")
def median(_, a, axis=None, keepdims=False):
    a = cast(a, double_if_integral(a.dtype))
    scale = np.max(abs(precise(a)), axis, keepdims=keepdims, initial=0)
    values = np.median(precise(a), axis, keepdims=keepdims) if a.size else scale * np.nan
    return Near(values, a.dtype, 1, scale)


# Order


@defines("min", "max", "argmin", "argmax")
def extreme(name, a, axis=None, keepdims=False):
    if line_length(a, axis) == 0:
        return Refusal(ValueError)
    result = getattr(np, name)(computed(a), axis, keepdims=keepdims)
    return result if "arg" in name else result.astype(a.dtype)


@defines("all", "any", "count_nonzero", "nonzero", "flatnonzero", "argwhere", "searchsorted", "isin")
@defines("allclose", "isclose", "array_equal")
def on_computed_values(name, *args, **kwargs):
    return getattr(np, name)(*(a if is_weak(a) else computed(a) for a in args), **kwargs)


@defines("sort", "argsort")
def sort(name, a, axis=-1, descending=False):
    keys = computed(a)
    if descending:
        order = a.shape[axis] - 1 - np.flip(np.argsort(np.flip(keys, axis), axis, stable=True), axis)
        if np.isnan(keys).any():
            nans_last = np.argsort(np.take_along_axis(np.isnan(keys), order, axis), axis, stable=True)
            order = np.take_along_axis(order, nans_last, axis)
    else:
        order = np.argsort(keys, axis, stable=True)
    return order if name == "argsort" else np.take_along_axis(a, order, axis)


@defines("top_k")
def top_k(_, a, k, axis=-1, mode="largest"):
    indices = np.take(sort("argsort", a, axis, descending=mode == "largest"), np.arange(k), axis)
    return np.take_along_axis(a, indices, axis), indices


@defines("unique_all", "unique_counts", "unique_inverse", "unique_values")
def unique(name, a):
    values, indices, inverse, counts = np.unique(computed(a), True, True, True, equal_nan=False)
    values, inverse = values.astype(a.dtype), inverse.reshape(a.shape)
    return {
        "unique_all": (values, indices, inverse, counts),
        "unique_counts": (values, counts),
        "unique_inverse": (values, inverse),
        "unique_values": values,
    }[name]


# NumPy's conveniences


@defines("unique")
def unique_with_one_nan(_, a, *args):
    parts = np.unique(computed(a), *args)
    return (parts[0].astype(a.dtype), *parts[1:]) if args else parts.astype(a.dtype)


@defines("dot", "outer")
def numpy_product(name, a, b):
    return summed(getattr(np, name), promote(a, b), a, b, ulps=4 + math.sqrt(a.size))


@defines("trace")
def trace(_, a, offset=0):
    return total("sum", np.diagonal(a, offset), axis=-1)


@defines("ptp")
def ptp(_, a, axis=None, keepdims=False):
    if line_length(a, axis) == 0:
        return Refusal(ValueError)
    return np.ptp(computed(a), axis, keepdims=keepdims).astype(a.dtype)


@defines("rint", "fabs", "deg2rad", "rad2deg")
def with_floating_result(name, a):
    dtype = floating(a.dtype)
    return Near(getattr(np, name)(precise(cast(a, dtype))), dtype, 0 if name in ("rint", "fabs") else 2)


@defines("around")
def around(_, a, decimals):
    return np.around(computed(a), decimals).astype(a.dtype)


@defines("cumulative_min", "cumulative_max")
def running_extreme(name, a, axis=0):
    values = (np.minimum if name.endswith("min") else np.maximum).accumulate(computed(a), axis)
    return Near(values, a.dtype, 0) if kind(a.dtype) >= REAL else values


@defines("cumulative_logsumexp")
def running_logsumexp(_, a, axis=0, include_initial=False):
    values = np.logaddexp.accumulate(precise(a), axis)
    if include_initial:
        values = np.insert(values, 0, -np.inf, axis)
    return Near(values, a.dtype, 16, 1 + abs(values))


@defines("modf", "frexp")
def parts(name, a):
    if kind(a.dtype) == COMPLEX:
        return Refusal(TypeError)
    dtype = floating(a.dtype)
    first, second = getattr(np, name)(computed(cast(a, dtype)))
    return first.astype(dtype), second.astype(dtype) if name == "modf" else second


@defines("fma")
def fma(_, *operands):
    if kind(promote(*operands)) == COMPLEX:
        return Refusal(TypeError)
    dtype = reduce(promote_types, [floating(a.dtype) for a in operands])
    a, b, c = (precise(cast(each, dtype)) for each in operands)
    return Near(a * b + c, dtype, 1, abs(a * b + c) + epsilon(dtype) / 512 * abs(a * b))


@defines("nan_to_num")
def nan_to_num(_, a, **kwargs):
    return np.nan_to_num(computed(a), **kwargs).astype(a.dtype)


@defines("fmax", "fmin")
def extreme_unless_nan(name, a, b):
    return getattr(np, name)(computed(a), computed(b)).astype(a.dtype)


@defines("nansum", "nanprod", "nancumsum", "nancumprod")
def with_identity_for_nans(name, a, **kwargs):
    filled = np.where(np.isnan(computed(a)), "prod" in name, computed(a)).astype(a.dtype)
    return expected(name.removeprefix("nan"), filled, **kwargs)


@defines("nanmin", "nanmax", "nanargmin", "nanargmax")
def extreme_among_numbers(name, a, axis=None, keepdims=False):
    if "arg" in name and a.size and np.isnan(computed(a)).all(axis).any():
        return Refusal(ValueError)
    result = extreme(name, a, axis, keepdims)
    is_complex = not isinstance(result, Refusal) and kind(result.dtype) == COMPLEX
    return Near(result, a.dtype, 0) if is_complex else result  # a complex NaN may have any other part


@defines("nanmean", "nanvar", "nanstd")
def moment_of_numbers(name, a, **kwargs):
    dtype = double_if_integral(a.dtype)
    a = precise(cast(a, dtype))
    values, magnitude = getattr(np, name)(a, **kwargs), np.nanmean(abs(a), **kwargs)
    if name == "nanmean":
        return Near(values, dtype, 8, magnitude)
    if name == "nanstd":
        return Near(values, real_part(dtype), 16, values + magnitude)
    scale = values + magnitude * (np.sqrt(values) + 16 * epsilon(dtype) * magnitude)
    return Near(values, real_part(dtype), 16, scale)


@defines("nanmedian", "quantile", "percentile", "nanquantile", "nanpercentile")
def order_statistic(name, a, *q, axis=None, keepdims=False):
    dtype = double_if_integral(a.dtype)
    a = precise(cast(a, dtype))
    scale = np.nanmax(abs(a), axis, keepdims=keepdims, initial=0)
    values = getattr(np, name)(a, *q, axis=axis, keepdims=keepdims) if a.size else scale * np.nan
    return Near(values, dtype, 4, scale)
