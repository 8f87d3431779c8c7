// The way into the elementwise engine, and the copies and casts that other operations are built from.
#pragma once

#include "kernels/map.hpp"
#include "ops/operation.hpp"

namespace usmarray::ops {

/// Runs `kernel` into `out`, to whose shape the inputs broadcast. A scalar takes `dtype` unless it has
/// its own. An input that overlaps `out` is read before anything is written.
void map_into(const Operation& op, const kernels::MapKernel& kernel, const Array& out,
              std::span<const Operand> inputs, DType dtype);

/// The shape of an elementwise result of `shape` that is written to `out`: it broadcasts to it if it can.
const Shape& shape_for(const Array& out, const Shape& shape);

/// The array to compute an elementwise result of `dtype` in: `output.out` if it has that dtype, or a new one.
Array map_result(const Operation& op, std::span<const Operand> inputs, DType dtype, const Output& output);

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

/// An array of `dtype`; a scalar becomes a 0-dimensional one.
Array to_array(const Operation& op, const Operand& operand, DType dtype);

Array filled(const Operation& op, Shape shape, DType dtype, const Scalar& value);

/// `result`, or `out` once it holds `result`.
Array deliver(const Operation& op, Array result, const std::optional<Array>& out);

}  // namespace usmarray::ops
