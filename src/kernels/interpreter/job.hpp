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

/// Tables that fit here travel in the kernel's arguments, which spares the launch that uploads them. Each
/// group makes a copy in memory, since an argument that is indexed at run time goes to every work-item's
/// stack.
struct InlineTables {
  using Pack = std::uint32_t __attribute__((ext_vector_type(4)));
  static constexpr int count = 32;

  Pack packs[count];

  USMARRAY_INLINE void copy_to(void* memory) const {
    unroll<count>([&](auto i) USMARRAY_INLINE { static_cast<Pack*>(memory)[i] = packs[i]; });
  }
};

/// The tables are the steps and three more, which begin so many bytes after them.
struct InterpreterJob {
  std::byte* tables;  ///< in device memory; if they are inline, room for the copy of each of a GPU's groups
  bool is_inline;
  int accesses;
  int outer_extents;
  int outer_strides;  ///< for each operand, for each outer axis
  int outer_axes;
  int length;
  int loop_begin;
  int loop_end;
  int iterations;
  plan::NestGrid grid;

  template <class Row>
  USMARRAY_INLINE const Row& row(int table, int number) const {
    return reinterpret_cast<const Row*>(tables + table)[number];
  }

  USMARRAY_INLINE const Step& step(Cursor cursor) const { return row<Step>(0, cursor.step); }

  USMARRAY_INLINE Place corner(int64_t tile) const {
    const auto [rest, column] = divide(tile, grid.columns);
    const auto [outer, band] = divide(rest, grid.bands);
    return {column * grid.width, band * grid.height, outer};
  }

  /// The operand, with its data at `place`.
  USMARRAY_INLINE Access locate(int operand, Place place, int iteration) const {
    Access access = row<Access>(accesses, operand);
    access.data +=
        place.x * access.x_stride + place.y * access.y_stride + iteration * access.iteration_stride;
#pragma nounroll
    for (int axis = 0; axis < outer_axes; ++axis) {
      const auto [rest, index] = divide(place.outer, row<plan::Divider>(outer_extents, axis));
      access.data += index * row<int64_t>(outer_strides, operand * outer_axes + axis);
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
  void (*on_cpu)(runtime::Queue&, const InterpreterJob&, const InlineTables&, int64_t tiles_per_group,
                 bool streaming);
  void (*on_gpu)(runtime::Queue&, const InterpreterJob&, const InlineTables&, int slots);
};
extern const Interpreter narrow_interpreter;
extern const Interpreter wide_interpreter;

}  // namespace usmarray::kernels
