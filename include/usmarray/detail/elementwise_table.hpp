// The elementwise functions. A row gives a function its C++ declaration, its type rules, its kernels,
// its Python binding and its docstring; the arithmetic is the functor of the same name in
// src/kernels/functors/. A family is compiled in one file.
//
// A function has up to three operands (`in`), or two results (`out`) and up to two operands.
// The next four columns say what happens when the operands promote to that kind of dtype:
//   native    a kernel for each dtype; half types compute in float32
//   modular   as native, but signed and unsigned integers share a kernel
//   exact     as native, but half types have kernels of their own
//   alias     runs the kernels of the row that core::alias_of names
//   copy      the function changes nothing
//   to_int8   computes in int8
//   to_float  computes in the smallest floating dtype that holds the operands
//   to_double computes in the device's default floating dtype
//   to_bool   computes on the operands' truth values
//   refuse    TypeError
// The result has the `same` dtype as the computation, that dtype's `real` part, is `boolean`, or is a
// `count` in uint8; `with_int` makes the second one int32.
// In a fused function, the interpreter has a `cheap` function inline and may compute it twice to spare a
// store, and calls a `costly` one. It `never` runs the others, such as those with three operands or two
// results.
#pragma once

// clang-format off
//    name                in out bool       integer    real    complex result    fusion
#define USMARRAY_ARITHMETIC(ROW) \
  ROW(add,                 2, 1, native,    modular,   native, native, same,     cheap,  "The sum of x1 and x2.") \
  ROW(subtract,            2, 1, refuse,    modular,   native, native, same,     cheap,  "x1 minus x2.") \
  ROW(multiply,            2, 1, native,    modular,   native, native, same,     cheap,  "The product of x1 and x2.") \
  ROW(divide,              2, 1, to_double, to_double, native, native, same,     cheap,  "x1 divided by x2.") \
  ROW(fma,                 3, 1, to_float,  to_float,  native, refuse, same,     never,  "x1 * x2 + x3, rounded once.") \
  ROW(negative,            1, 1, refuse,    modular,   native, native, same,     cheap,  "x with its sign changed.") \
  ROW(positive,            1, 1, refuse,    copy,      copy,   copy,   same,     cheap,  "A copy of x.") \
  ROW(square,              1, 1, to_int8,   modular,   native, native, same,     cheap,  "x times itself.") \
  ROW(reciprocal,          1, 1, to_double, to_double, native, native, same,     cheap,  "1 divided by x.") \
  ROW(abs,                 1, 1, copy,      native,    native, native, real,     cheap,  "The magnitude of x.") \
  ROW(conj,                1, 1, copy,      copy,      copy,   native, same,     cheap,  "The complex conjugate of x.")

#define USMARRAY_ROUNDING(ROW) \
  ROW(floor_divide,        2, 1, to_int8,   native,    native, refuse, same,     costly, "x1 / x2 rounded down. An integer divided by 0 gives 0.") \
  ROW(remainder,           2, 1, to_int8,   native,    native, refuse, same,     costly, "What floor_divide leaves, with the sign of x2.") \
  ROW(fmod,                2, 1, to_int8,   native,    native, refuse, same,     costly, "What x1 / x2 rounded towards zero leaves, with the sign of x1.") \
  ROW(gcd,                 2, 1, refuse,    native,    refuse, refuse, same,     never,  "The greatest common divisor of x1 and x2.") \
  ROW(lcm,                 2, 1, refuse,    native,    refuse, refuse, same,     never,  "The least common multiple of x1 and x2.") \
  ROW(ceil,                1, 1, copy,      copy,      native, refuse, same,     costly, "x rounded up.") \
  ROW(floor,               1, 1, copy,      copy,      native, refuse, same,     costly, "x rounded down.") \
  ROW(trunc,               1, 1, copy,      copy,      native, refuse, same,     costly, "x rounded towards zero.") \
  ROW(round,               1, 1, copy,      copy,      native, native, same,     costly, "x rounded to the nearest integer, ties to even.") \
  ROW(modf,                1, 2, to_float,  to_float,  native, refuse, same,     never,  "The fractional and the integral part of x, both with its sign.") \
  ROW(frexp,               1, 2, to_float,  to_float,  native, refuse, with_int, never,  "The mantissa m and the exponent e for which x == m * 2**e and 0.5 <= abs(m) < 1.") \
  ROW(ldexp,               2, 1, to_float,  to_float,  native, refuse, same,     never,  "x1 * 2**trunc(x2), rounded once.") \
  ROW(sign,                1, 1, refuse,    native,    native, native, same,     costly, "x divided by its magnitude; 0 where x is 0.") \
  ROW(heaviside,           2, 1, to_float,  to_float,  native, refuse, same,     never,  "0 where x1 is negative, 1 where it is positive, and x2 where it is zero.") \
  ROW(copysign,            2, 1, to_float,  to_float,  native, refuse, same,     costly, "The magnitude of x1 with the sign of x2.") \
  ROW(nextafter,           2, 1, to_float,  to_float,  exact,  refuse, same,     costly, "The floating-point number after x1 in the direction of x2.")

#define USMARRAY_COMPARISON(ROW) \
  ROW(equal,               2, 1, native,    modular,   native, native, boolean,  cheap,  "Whether x1 == x2.") \
  ROW(not_equal,           2, 1, native,    modular,   native, native, boolean,  cheap,  "Whether x1 != x2.") \
  ROW(less,                2, 1, native,    native,    native, native, boolean,  cheap,  "Whether x1 < x2.") \
  ROW(less_equal,          2, 1, native,    native,    native, native, boolean,  cheap,  "Whether x1 <= x2.") \
  ROW(greater,             2, 1, alias,     alias,     alias,  alias,  boolean,  cheap,  "Whether x1 > x2.") \
  ROW(greater_equal,       2, 1, alias,     alias,     alias,  alias,  boolean,  cheap,  "Whether x1 >= x2.")

#define USMARRAY_LOGIC(ROW) \
  ROW(maximum,             2, 1, native,    native,    native, native, same,     cheap,  "The larger of x1 and x2; NaN if either is.") \
  ROW(minimum,             2, 1, native,    native,    native, native, same,     cheap,  "The smaller of x1 and x2; NaN if either is.") \
  ROW(fmax,                2, 1, alias,     alias,     native, native, same,     cheap,  "The larger of x1 and x2; NaN only if both are.") \
  ROW(fmin,                2, 1, alias,     alias,     native, native, same,     cheap,  "The smaller of x1 and x2; NaN only if both are.") \
  ROW(bitwise_and,         2, 1, native,    modular,   refuse, refuse, same,     cheap,  "The bits set in both x1 and x2.") \
  ROW(bitwise_or,          2, 1, native,    modular,   refuse, refuse, same,     cheap,  "The bits set in x1 or x2.") \
  ROW(bitwise_xor,         2, 1, native,    modular,   refuse, refuse, same,     cheap,  "The bits set in just one of x1 and x2.") \
  ROW(bitwise_invert,      1, 1, native,    modular,   refuse, refuse, same,     cheap,  "x with every bit flipped.") \
  ROW(bitwise_count,       1, 1, to_int8,   native,    refuse, refuse, count,    never,  "The number of ones among the bits of the magnitude of x, as uint8.") \
  ROW(bitwise_left_shift,  2, 1, to_int8,   modular,   refuse, refuse, same,     cheap,  "x1 shifted left by x2 bits; 0 once all are shifted out.") \
  ROW(bitwise_right_shift, 2, 1, to_int8,   native,    refuse, refuse, same,     cheap,  "x1 shifted right by x2 bits, keeping its sign.") \
  ROW(logical_and,         2, 1, native,    to_bool,   to_bool,to_bool,boolean,  cheap,  "Whether both x1 and x2 are true.") \
  ROW(logical_or,          2, 1, native,    to_bool,   to_bool,to_bool,boolean,  cheap,  "Whether x1 or x2 is true.") \
  ROW(logical_xor,         2, 1, native,    to_bool,   to_bool,to_bool,boolean,  cheap,  "Whether just one of x1 and x2 is true.") \
  ROW(logical_not,         1, 1, native,    to_bool,   to_bool,to_bool,boolean,  cheap,  "Whether x is false.") \
  ROW(isfinite,            1, 1, to_float,  to_float,  native, native, boolean,  cheap,  "Whether x is neither infinite nor NaN.") \
  ROW(isinf,               1, 1, to_float,  to_float,  native, native, boolean,  cheap,  "Whether x is infinite.") \
  ROW(isnan,               1, 1, to_float,  to_float,  native, native, boolean,  cheap,  "Whether x is NaN.") \
  ROW(signbit,             1, 1, to_float,  to_float,  native, refuse, boolean,  cheap,  "Whether the sign bit of x is set.")

#define USMARRAY_EXPONENTIAL(ROW) \
  ROW(pow,                 2, 1, to_int8,   native,    native, native, same,     costly, "x1 to the power x2. A negative power of an integer is rounded towards zero.") \
  ROW(sqrt,                1, 1, to_float,  to_float,  native, native, same,     costly, "The principal square root of x.") \
  ROW(rsqrt,               1, 1, to_float,  to_float,  native, refuse, same,     costly, "1 divided by the square root of x.") \
  ROW(cbrt,                1, 1, to_float,  to_float,  native, refuse, same,     costly, "The cube root of x.") \
  ROW(hypot,               2, 1, to_float,  to_float,  native, refuse, same,     costly, "sqrt(x1**2 + x2**2), without overflow on the way.") \
  ROW(exp,                 1, 1, to_float,  to_float,  native, native, same,     costly, "e to the power x.") \
  ROW(exp2,                1, 1, to_float,  to_float,  native, native, same,     costly, "2 to the power x.") \
  ROW(expm1,               1, 1, to_float,  to_float,  native, native, same,     costly, "exp(x) - 1, accurate for small x.") \
  ROW(log,                 1, 1, to_float,  to_float,  native, native, same,     costly, "The natural logarithm of x.") \
  ROW(log1p,               1, 1, to_float,  to_float,  native, native, same,     costly, "log(1 + x), accurate for small x.") \
  ROW(log2,                1, 1, to_float,  to_float,  native, native, same,     costly, "The base 2 logarithm of x.") \
  ROW(log10,               1, 1, to_float,  to_float,  native, native, same,     costly, "The base 10 logarithm of x.") \
  ROW(logaddexp,           2, 1, to_float,  to_float,  native, refuse, same,     costly, "log(exp(x1) + exp(x2)), without overflow on the way.") \
  ROW(logaddexp2,          2, 1, to_float,  to_float,  native, refuse, same,     never,  "log2(2**x1 + 2**x2), without overflow on the way.")

#define USMARRAY_TRIGONOMETRIC(ROW) \
  ROW(sin,                 1, 1, to_float,  to_float,  native, native, same,     costly, "The sine of x, in radians.") \
  ROW(sinc,                1, 1, to_double, to_double, native, native, same,     never,  "sin(pi * x) / (pi * x), and 1 at 0.") \
  ROW(cos,                 1, 1, to_float,  to_float,  native, native, same,     costly, "The cosine of x, in radians.") \
  ROW(tan,                 1, 1, to_float,  to_float,  native, native, same,     costly, "The tangent of x, in radians.") \
  ROW(asin,                1, 1, to_float,  to_float,  native, native, same,     costly, "The inverse sine of x.") \
  ROW(acos,                1, 1, to_float,  to_float,  native, native, same,     costly, "The inverse cosine of x.") \
  ROW(atan,                1, 1, to_float,  to_float,  native, native, same,     costly, "The inverse tangent of x.") \
  ROW(atan2,               2, 1, to_float,  to_float,  native, refuse, same,     costly, "The angle of the point (x2, x1), between -pi and pi.") \
  ROW(angle,               1, 1, to_float,  to_float,  native, native, real,     costly, "The angle of x in the complex plane, between -pi and pi.") \
  ROW(sinh,                1, 1, to_float,  to_float,  native, native, same,     costly, "The hyperbolic sine of x.") \
  ROW(cosh,                1, 1, to_float,  to_float,  native, native, same,     costly, "The hyperbolic cosine of x.") \
  ROW(tanh,                1, 1, to_float,  to_float,  native, native, same,     costly, "The hyperbolic tangent of x.") \
  ROW(asinh,               1, 1, to_float,  to_float,  native, native, same,     costly, "The inverse hyperbolic sine of x.") \
  ROW(acosh,               1, 1, to_float,  to_float,  native, native, same,     costly, "The inverse hyperbolic cosine of x.") \
  ROW(atanh,               1, 1, to_float,  to_float,  native, native, same,     costly, "The inverse hyperbolic tangent of x.")

// The special functions that fuse. Python has them in usmarray.special.
#define USMARRAY_SPECIAL(ROW) \
  ROW(erf,                 1, 1, to_double, to_double, native, refuse, same,     costly, "The error function.") \
  ROW(erfc,                1, 1, to_double, to_double, native, refuse, same,     costly, "1 - erf(x), accurate for large x.") \
  ROW(expit,               1, 1, to_double, to_double, native, refuse, same,     costly, "The logistic function, 1 / (1 + exp(-x)).")

#define USMARRAY_ORDINARY(ROW) \
  USMARRAY_ARITHMETIC(ROW) USMARRAY_ROUNDING(ROW) USMARRAY_COMPARISON(ROW) USMARRAY_LOGIC(ROW) \
  USMARRAY_EXPONENTIAL(ROW) USMARRAY_TRIGONOMETRIC(ROW)
#define USMARRAY_ELEMENTWISE(ROW) USMARRAY_ORDINARY(ROW) USMARRAY_SPECIAL(ROW)

// The parts of a signature, by the numbers of operands and of results.
#define USMARRAY_PARAMETERS_1 const Array& x
#define USMARRAY_PARAMETERS_2 const Operand &x1, const Operand &x2
#define USMARRAY_PARAMETERS_3 const Operand &x1, const Operand &x2, const Operand &x3
#define USMARRAY_OUTPUT_1 Output
#define USMARRAY_OUTPUT_2 std::array<Output, 2>
#define USMARRAY_RESULT_1 Array
#define USMARRAY_RESULT_2 std::pair<Array, Array>
// clang-format on
