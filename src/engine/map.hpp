// The way into the elementwise kernels.
#pragma once

#include "engine/run.hpp"
#include "kernels/map/map.hpp"

namespace usmarray::engine {

/// Runs `kernel` into `outputs`, which have one shape, to which the inputs broadcast. A scalar takes `dtype`
/// unless it has its own. An input that overlaps an output is read before anything is written.
void map_into(const Operation& op, const kernels::MapKernel& kernel, std::span<const Array> outputs,
              std::span<const Operand> inputs, DType dtype);

inline void map_into(const Operation& op, const kernels::MapKernel& kernel, const Array& out,
                     std::span<const Operand> inputs, DType dtype) {
  map_into(op, kernel, {&out, 1}, inputs, dtype);
}

/// `map_into` for a copy of the bits of `value`, which is a scalar or has elements as large as those of
/// `out`.
void copy_into(const Operation& op, const Array& out, const Operand& value);

/// The shape of an elementwise result of `shape` that is written to `out`: it broadcasts to it if it can.
const Shape& shape_for(const Array& out, const Shape& shape);

/// The array to compute an elementwise result of `dtype` in: `output.out` if it has that dtype, or a new one.
Array map_result(const Operation& op, std::span<const Operand> inputs, DType dtype, const Output& output);

}  // namespace usmarray::engine
