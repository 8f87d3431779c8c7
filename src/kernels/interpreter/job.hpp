// What the CPU's and the GPU's interpreter share: where a tile's elements lie, and which step is next.
#pragma once

#include "kernels/indexer.hpp"
#include "kernels/interpreter/interpreter.hpp"

namespace usmarray::kernels {

/// One operand in memory, with strides in bytes.
struct alignas(16) Access {
  std::byte* data;
  int64_t x_stride;
  int64_t y_stride;
  int64_t iteration_stride;
};

/// A position in the nest. `outer` counts through all axes but the first two.
struct Place {
  int64_t x;
  int64_t y;
  int64_t outer;
};

/// A position in the program.
struct Cursor {
  int step = 0;
  int iteration = 0;
};

/// The tables are in device memory: an argument that is indexed at run time is copied to every
/// work-item's stack.
struct InterpreterJob {
  const Step* steps;
  const Access* accesses;
  const plan::Divider* outer_extents;
  const int64_t* outer_strides;  ///< for each operand, for each outer axis
  int outer_axes;
  int length;
  int loop_begin;
  int loop_end;
  int iterations;
  plan::NestGrid grid;

  USMARRAY_INLINE Place corner(int64_t tile) const {
    const auto [rest, column] = divide(tile, grid.columns);
    const auto [outer, band] = divide(rest, grid.bands);
    return {column * grid.width, band * grid.height, outer};
  }

  /// The operand, with its data at `place`.
  USMARRAY_INLINE Access locate(int operand, Place place, int iteration) const {
    Access access = accesses[operand];
    access.data +=
        place.x * access.x_stride + place.y * access.y_stride + iteration * access.iteration_stride;
#pragma nounroll
    for (int axis = 0; axis < outer_axes; ++axis) {
      const auto [rest, index] = divide(place.outer, outer_extents[axis]);
      access.data += index * outer_strides[operand * outer_axes + axis];
      place.outer = rest;
    }
    return access;
  }

  USMARRAY_INLINE Cursor after(Cursor cursor) const {
    if (cursor.step + 1 == loop_end && cursor.iteration + 1 < iterations)
      return {loop_begin, cursor.iteration + 1};
    return {cursor.step + 1, cursor.iteration};
  }
};

/// The kernels for words of one size. Each pair is compiled in a file of its own.
struct Interpreter {
  void (*on_cpu)(runtime::Queue&, const InterpreterJob&, int64_t tiles_per_group, bool streaming);
  void (*on_gpu)(runtime::Queue&, const InterpreterJob&, int slots);
};
extern const Interpreter narrow_interpreter;
extern const Interpreter wide_interpreter;

}  // namespace usmarray::kernels
