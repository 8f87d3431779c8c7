// The copies and casts that other operations are built from.
#pragma once

#include "engine/run.hpp"

namespace usmarray::engine {

/// `out[...] = value`, for a writeable `out`. The value is cast and broadcast.
void assign(const Operation& op, const Array& out, const Operand& value);

/// `value` without the leading axes of length 1 that `shape` lacks. Throws unless it then broadcasts to
/// `shape`.
Array fit_to(const Operation& op, const Array& value, const Shape& shape);

/// A new array with the elements of `x`.
Array copy_as(const Operation& op, const Array& x, DType dtype, Order order = Order::K);

// These return `x` itself if it will do.
Array cast(const Operation& op, const Array& x, DType dtype);
Array contiguous(const Operation& op, const Array& x);
Array contiguous(const Operation& op, const Array& x, DType dtype);
Array flatten(const Operation& op, const Array& x);
/// `x`, or its cast to `dtype` if casting on load would not add up and multiply to the same result.
Array readable_as(const Operation& op, const Array& x, DType dtype);
/// `x`, or a copy that writing to `out` cannot change.
Array apart_from(const Operation& op, const Array& x, const Array& out);

/// The bytes that `value` has as a `dtype`, seen as a `carrier` of the same size. An array has those bytes
/// already.
Operand bits_of(const Operation& op, const Operand& value, DType dtype, DType carrier);

/// An array of `dtype`; a scalar becomes a 0-dimensional one.
Array to_array(const Operation& op, const Operand& operand, DType dtype);

Array filled(const Operation& op, Shape shape, DType dtype, const Scalar& value);

/// `result`, or `out` once it holds `result`.
Array deliver(const Operation& op, Array result, const std::optional<Array>& out);

}  // namespace usmarray::engine
