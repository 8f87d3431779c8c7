// A group loads a tile of neighbouring lines into local memory, transforms it in place by decimation in
// frequency, and undoes the reversal of digits as it stores. On a CPU the lines of a tile are the lanes of a
// vector, and a cache line wide. On a GPU the work-items share the butterflies of all the lines.
#include <algorithm>
#include <bit>

#include "butterflies.hpp"

namespace usmarray::fft::kernels {
namespace {

constexpr int cpu_local_bytes = 256 << 10;
constexpr int gpu_local_bytes = 32 << 10;
constexpr int cpu_row_bytes = 64;
constexpr int least_gpu_lines = 4;

/// A group's view of its tile, which has a row for each position in the lines.
template <class T>
struct Tile {
  static constexpr int cpu_lines = cpu_row_bytes / sizeof(Complex<T>);
  using Vector = T __attribute__((ext_vector_type(cpu_lines)));
  using V = std::conditional_t<compiles_for_cpu, Vector, T>;

  sycl::nd_item<1> item;
  T* memory;
  int length;
  int line_bits;

  USMARRAY_INLINE Complex<V>& at(int position, int line) const {
    return reinterpret_cast<Complex<V>*>(
        memory)[compiles_for_cpu ? position : (position << line_bits) + line];
  }

  USMARRAY_INLINE Complex<T> get(int position, int line) const {
    if constexpr (compiles_for_cpu) {
      return {memory[2 * cpu_lines * position + line], memory[2 * cpu_lines * position + cpu_lines + line]};
    } else {
      return at(position, line);
    }
  }

  /// Sets each element to `read(position, line)`.
  USMARRAY_INLINE void fill(bool is_along, auto read) const {
    if constexpr (compiles_for_cpu) {
      for (int position = 0; position < length; ++position) {
        Complex<V> row;
        unroll<cpu_lines>([&](auto line) USMARRAY_INLINE {
          const Complex<T> z = read(position, line);
          row.re[line()] = z.re;
          row.im[line()] = z.im;
        });
        at(position, 0) = row;
      }
    } else {
      for_each(is_along,
               [&](int position, int line) USMARRAY_INLINE { at(position, line) = read(position, line); });
    }
  }

  /// Calls `f(position, line)`. With `is_along`, a GPU's neighbouring work-items take neighbouring positions.
  USMARRAY_INLINE void for_each(bool is_along, auto f) const {
    if constexpr (compiles_for_cpu) {
      for (int position = 0; position < length; ++position)
        unroll<cpu_lines>([&](int line) USMARRAY_INLINE { f(position, line); });
    } else {
#pragma unroll 4
      for (int i = static_cast<int>(item.get_local_id(0)); i < length << line_bits; i += gpu_group_size)
        is_along ? f(i % length, i / length) : f(i >> line_bits, i & ((1 << line_bits) - 1));
      sycl::group_barrier(item.get_group());
    }
  }

  /// Calls `f(first, offset, line)` for each butterfly, whose points lie `spacing` apart within a block.
  USMARRAY_INLINE void for_each_butterfly(int radix, int spacing, auto f) const {
    if constexpr (compiles_for_cpu) {
      for (int block = 0; block < length; block += radix * spacing) {
        for (int offset = 0; offset < spacing; ++offset) f(block + offset, offset, 0);
      }
    } else {
      for (int i = static_cast<int>(item.get_local_id(0)); i < length / radix << line_bits;
           i += gpu_group_size) {
        const int offset = (i >> line_bits) % spacing;
        f(((i >> line_bits) - offset) * radix + offset, offset, i & ((1 << line_bits) - 1));
      }
      sycl::group_barrier(item.get_group());
    }
  }

  /// Splits each block of `Radix * spacing` points into `Radix` shorter transforms. 0 is for any odd `radix`.
  template <int Radix>
  USMARRAY_INLINE void stage(int radix, int spacing, const Complex<T>* roots) const {
    const int step = length / (radix * spacing);
    for_each_butterfly(radix, spacing, [&](int first, int offset, int line) USMARRAY_INLINE {
      const auto read = [&](int q) USMARRAY_INLINE { return at(first + q * spacing, line); };
      const auto write = [&](int k, Complex<V> z) USMARRAY_INLINE {
        at(first + k * spacing, line) = k == 0 || offset == 0 ? z : z * roots[k * offset * step];
      };
      if constexpr (Radix == 0) {
        odd_dft<T, V>(radix, read, [&](int m) USMARRAY_INLINE { return roots[m * step * spacing]; }, write);
      } else {
        std::array<Complex<V>, Radix> points;
        unroll<Radix>([&](auto q) USMARRAY_INLINE { points[q] = read(q); });
        points = dft<T>(points);
        unroll<Radix>([&](auto k) USMARRAY_INLINE { write(k, points[k]); });
      }
    });
  }

  USMARRAY_INLINE void transform(std::uint64_t radices, const Complex<T>* roots) const {
    for (int spacing = length; radices != 0; radices >>= 8) {
      const int radix = static_cast<int>(radices & 0xFF);
      spacing /= radix;
      switch (radix) {
        case 2: stage<2>(2, spacing, roots); break;
        case 3: stage<3>(3, spacing, roots); break;
        case 4: stage<4>(4, spacing, roots); break;
        case 5: stage<5>(5, spacing, roots); break;
        case 8: stage<8>(8, spacing, roots); break;
        default: stage<0>(radix, spacing, roots);
      }
    }
  }
};

template <class T>
struct TransformTiles {
  SignalView<T> from;
  SignalView<T> to;
  Loop line;
  std::array<Loop, max_loops> loops;  ///< the tiles lie along the first
  int line_bits;
  int64_t tiles;
  int64_t tiles_per_group;
  std::uint64_t radices;
  const Complex<T>* roots;
  const std::int32_t* places;
  RootsView<T> twiddles;
  T scale;
  sycl::local_accessor<typename Tile<T>::Vector> local;

  /// Where a tile's first line is. Its extent is the number of lines that the tile has.
  USMARRAY_INLINE Loop origin_of(int64_t number) const {
    const int64_t width = int64_t{1} << line_bits;
    Loop origin;
    unroll<max_loops>([&](auto axis) USMARRAY_INLINE {
      if (axis > 0 && number == 0) return;
      const Loop loop = loops[axis];
      const int64_t count = axis == 0 ? (loop.extent + width - 1) >> line_bits : loop.extent;
      const int64_t index = number % count * (axis == 0 ? width : 1);
      number /= count;
      origin = {axis == 0 ? std::min(width, loop.extent - index) : origin.extent,
                origin.from + index * loop.from, origin.to + index * loop.to,
                origin.phase + index * loop.phase};
    });
    return origin;
  }

  USMARRAY_INLINE void run(const Tile<T>& tile, const Loop origin) const {
    const Loop across = loops[0];
    const Loop along = line;
    const SignalView<T> source = from;
    const SignalView<T> target = to;
    const auto last = static_cast<int>(origin.extent) - 1;
    // The lines that a tile lacks repeat its last.
    tile.fill(along.from < across.from, [&](int position, int i) USMARRAY_INLINE {
      return source.load(origin.from + std::min(i, last) * across.from + position * along.from);
    });
    tile.transform(radices, roots);
    const auto store = [&, order = places](auto finish) USMARRAY_INLINE {
      tile.for_each(along.to < across.to, [&](int k, int i) USMARRAY_INLINE {
        if (i <= last)
          target.store(origin.to + i * across.to + k * along.to, finish(tile.get(order[k], i), k, i));
      });
    };
    if (const RootsView<T> factors = twiddles; factors.coarse) {
      store([&](Complex<T> z, int k, int i) USMARRAY_INLINE {
        const int64_t phase = (origin.phase + i * across.phase) * k;
        return phase == 0 ? z : z * factors[phase];
      });
    } else {
      store([factor = scale](Complex<T> z, int, int) USMARRAY_INLINE { return z * factor; });
    }
  }

  [[USMARRAY_SCALAR_GROUP]] USMARRAY_INLINE void operator()(sycl::nd_item<1> item) const {
    const Tile<T> tile{item, reinterpret_cast<T*>(&local[0]), static_cast<int>(line.extent), line_bits};
    const auto begin = static_cast<int64_t>(item.get_group(0)) * tiles_per_group;
    for (int64_t number = begin; number < std::min(begin + tiles_per_group, tiles); ++number)
      run(tile, origin_of(number));
  }
};

/// Puts first the loop whose lines are nearest to each other, unless it is too short to fill a tile.
void choose_tiles(std::vector<Loop>& loops) {
  std::erase_if(loops, [](const Loop& loop) { return loop.extent == 1; });
  const auto distance = [](const Loop& loop) { return std::min(loop.from, loop.to); };
  std::ranges::sort(loops, {}, distance);
  const auto widest = std::ranges::max_element(
      loops, {}, [](const Loop& loop) { return std::min<int64_t>(loop.extent, least_gpu_lines); });
  if (widest != loops.end()) std::rotate(loops.begin(), widest, widest + 1);
  loops.resize(max_loops);
}

}  // namespace

int max_length(const Device& device, DType complex_dtype) {
  return device.kind() == "cpu" ? cpu_local_bytes / cpu_row_bytes
                                : gpu_local_bytes / (least_gpu_lines * itemsize(complex_dtype));
}

void transform(const Operation& op, Pass pass) {
  constexpr int64_t cpu_group_elements = 1 << 13;
  choose_tiles(pass.loops);
  const Stages& stages = pass.stages;
  const int size = itemsize(stages.roots.dtype());
  const auto fitting = std::bit_floor(static_cast<unsigned>(gpu_local_bytes / (size * stages.length)));
  const auto present = std::bit_ceil(static_cast<std::uint64_t>(pass.loops[0].extent));
  const auto width =
      on_cpu(op) ? cpu_row_bytes / size : static_cast<int>(std::min<std::uint64_t>(fitting, present));
  int64_t tiles = (pass.loops[0].extent + width - 1) / width;
  for (int axis = 1; axis < max_loops; ++axis) tiles *= pass.loops[axis].extent;
  const int64_t elements = int64_t{width} * stages.length;
  const int64_t per_group = on_cpu(op) ? std::max<int64_t>(cpu_group_elements / elements, 1) : 1;

  dispatch<float, double>(op, real_dtype(stages.roots.dtype()), [&]<class T> {
    const Roots* twiddles = pass.twiddles;
    const auto vectors =
        static_cast<std::size_t>(elements * size) / sizeof(typename Tile<T>::Vector) + !on_cpu(op);
    TransformTiles<T> kernel{SignalView<T>{pass.from},
                             SignalView<T>{pass.to},
                             pass.line,
                             {},
                             std::countr_zero(static_cast<unsigned>(width)),
                             tiles,
                             per_group,
                             stages.radices,
                             data_of<Complex<T>>(stages.roots),
                             data_of<std::int32_t>(stages.places),
                             twiddles ? RootsView<T>::of(*twiddles) : RootsView<T>{},
                             static_cast<T>(pass.scale),
                             {}};
    std::ranges::copy(pass.loops, kernel.loops.begin());
    launch(op,
           {pass.from.array, pass.to.array, stages.roots, stages.places,
            twiddles ? twiddles->coarse : stages.roots, twiddles ? twiddles->fine : stages.roots},
           (tiles + per_group - 1) / per_group, on_cpu(op) ? 1 : gpu_group_size, 8 * tiles * elements,
           [&](sycl::handler& handler) {
             kernel.local = {vectors, handler};
             return kernel;
           });
  });
}

}  // namespace usmarray::fft::kernels
