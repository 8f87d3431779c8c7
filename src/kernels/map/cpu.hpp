// The elementwise kernel for CPUs.
#pragma once

#include "kernels/map/signature.hpp"
#include "kernels/planes.hpp"
#include "kernels/prefetch.hpp"

namespace usmarray::kernels {

struct TileJob {
  MapOperands operands;
  Tiles tiles;
  bool streaming;
  bool in_place;  ///< an output is also an input
  bool prefetches;
  std::int8_t leader;  ///< an input that is read ahead while a tile is streamed out, or 0
};

/// Dense rows of a kernel's own type. Complex numbers are in planes.
struct DenseRows {
  std::byte* data;
  int64_t pitch;  ///< in bytes
  int64_t mask;   ///< 0 if a row is one vector that repeats, and else all ones

  template <class T>
  USMARRAY_INLINE Stored<T>* vector(int64_t x, int64_t y, int plane = 0) const {
    return reinterpret_cast<Stored<T>*>(data + plane * planes::distance + y * pitch) + (x & mask);
  }

  template <class T>
  USMARRAY_INLINE T get(int64_t x, int64_t y, int64_t lane) const {
    if constexpr (ComplexFloat<T>) {
      return {vector<decltype(T::re)>(x, y)[lane], vector<decltype(T::re)>(x, y, 1)[lane]};
    } else {
      return T(vector<T>(x, y)[lane]);
    }
  }

  template <class T>
  USMARRAY_INLINE void set(int64_t x, int64_t y, int64_t lane, T value) const {
    if constexpr (ComplexFloat<T>) {
      vector<decltype(T::re)>(x, y)[lane] = value.re;
      vector<decltype(T::re)>(x, y, 1)[lane] = value.im;
    } else {
      vector<T>(x, y)[lane] = value;
    }
  }

  Patch patch() const { return {data, 0, pitch}; }
};

/// Presents each tile of a group as dense rows: the operands themselves where they are such rows already, and
/// copies where they are not. A narrow tile is presented as one row.
///
/// The kernel computes whole vectors. The last of a row overlaps the one before it, or reaches past the end
/// if there is none.
struct MapStage {
  TileJob job;
  int64_t next;
  int64_t end;

  Tile tile;
  int width;  ///< 0 before the first tile and after the last
  int height;
  std::array<DenseRows, plan::max_operands> rows;

  // The padding keeps the same element of each buffer in different cache sets.
  alignas(64) std::byte buffers[plan::max_operands][cpu::tile_bytes + 320];
  alignas(64) std::byte
      interleaved[cpu::tile_bytes + 320];  ///< complex numbers on their way to or from planes
  CastBuffer scratch;

  Patch patch(int operand) const {
    return {job.operands[operand].view.data + tile.first[operand], job.tiles.grid.x.strides[operand],
            job.tiles.grid.y.strides[operand]};
  }

  template <class T>
  bool serves_as_rows(int operand) const {
    return width >= cpu::lanes && holds<T>(job.operands[operand].view.dtype) &&
           patch(operand).is_run(sizeof(T), tile.width, height == 1 ? tile.height : 1);
  }

  template <class T>
  USMARRAY_INLINE DenseRows input_rows(int operand, std::byte* buffer) {
    constexpr int64_t size = sizeof(T);
    MapOperand& input = job.operands[operand];
    const Patch from = patch(operand);
    if (!input.view.data) {
      patches::copy<size>({buffer, size, 0}, {reinterpret_cast<std::byte*>(&input.constant), 0, 0},
                          cpu::lanes, 1);
      return {buffer, 0, 0};
    }
    if (serves_as_rows<T>(operand)) return {from.data, from.y_stride, -1};
    if (from.x_stride == 0 && (height == tile.height || from.y_stride == 0)) {
      load_patch<T>(buffer, cpu::lanes, from, input.view.dtype, cpu::lanes, height, scratch);
      return {buffer, cpu::lanes * size, 0};
    }
    load_patch<T>(buffer, tile.width, from, input.view.dtype, tile.width, tile.height, scratch);
    return {buffer, width * size, -1};
  }

  template <class T>
  [[gnu::noinline]] void present(int operand) {
    if constexpr (ComplexFloat<T>) {
      const DenseRows from = input_rows<T>(operand, interleaved);
      const int count = from.mask == 0 ? cpu::lanes : width;
      rows[operand] = {buffers[operand], from.pitch == 0 ? 0 : count * int64_t{sizeof(T::re)}, from.mask};
      planes::split<decltype(T::re)>(rows[operand].patch(), from.patch(), count,
                                     from.pitch == 0 ? 1 : height);
    } else {
      rows[operand] = input_rows<T>(operand, buffers[operand]);
    }
  }

  /// The rows that results of T go to: the output's own, or else those of `buffer`.
  template <class T>
  DenseRows output_rows(int operand, std::byte* buffer) const {
    const bool would_update_twice = job.in_place && width % cpu::lanes != 0;
    return !job.streaming && !would_update_twice && serves_as_rows<T>(operand)
               ? DenseRows{patch(operand).data, patch(operand).y_stride, -1}
               : DenseRows{buffer, width * int64_t{sizeof(T)}, -1};
  }

  template <class T>
  void present_output(int operand) {
    rows[operand] = ComplexFloat<T> ? DenseRows{buffers[operand], width * int64_t{sizeof(T) / 2}, -1}
                                    : output_rows<T>(operand, buffers[operand]);
  }

  template <class T>
  void write_back(int operand) {
    if (width == 0) return;
    std::byte* buffer = ComplexFloat<T> ? interleaved : buffers[operand];
    DenseRows results = rows[operand];
    if constexpr (ComplexFloat<T>) {
      results = output_rows<T>(operand, buffer);
      planes::join<decltype(T::re)>(results.patch(), rows[operand].patch(), width, height);
    }
    if (results.data == buffer)
      store_patch<T>(patch(operand), job.operands[operand].view.dtype, buffer, tile.width, tile.height,
                     job.streaming);
  }

  /// Asks for the inputs of the next tile, if they are pieces of rows or columns.
  [[gnu::noinline]] void prefetch_inputs(int first, int count) const {
    const Tile coming = job.tiles[next];
    for (int operand = first; operand < first + count; ++operand) {
      const auto [data, dtype] = job.operands[operand].view;
      const int64_t size = itemsize(dtype);
      const auto ask = [&](int64_t step, int length, int64_t pitch, int pieces) {
        if (data && step == size && length >= cpu::lanes && pitch > length * size)
          prefetch_rows(data + coming.first[operand], pitch, length * size, pieces);
      };
      const int64_t x_stride = job.tiles.grid.x.strides[operand];
      const int64_t y_stride = job.tiles.grid.y.strides[operand];
      ask(x_stride, coming.width, y_stride, coming.height);
      ask(y_stride, coming.height, x_stride, coming.width);
    }
  }

  /// Writes the finished tile and presents the next.
  template <class... Out, class... In>
  [[gnu::noinline]] void advance(Types<Out...>, Types<In...>) {
    if (job.leader != 0 && width != 0) {
      const Patch run = patch(job.leader);
      prefetch(run.at(tile.width, 0), tile.width * run.x_stride);
    }
    int operand = 0;
    (write_back<Out>(operand++), ...);
    if (next == end) {
      if (job.streaming) sycl::atomic_fence(sycl::memory_order::seq_cst, sycl::memory_scope::device);
      width = 0;
      return;
    }
    tile = job.tiles[next++];
    const bool is_narrow = tile.width < cpu::min_row_width;
    width = is_narrow ? tile.width * tile.height : tile.width;
    height = is_narrow ? 1 : tile.height;
    if (job.prefetches && next < end) prefetch_inputs(sizeof...(Out), sizeof...(In));
    operand = 0;
    (present_output<Out>(operand++), ...);
    (present<In>(operand++), ...);
  }
};

template <class F, class Outputs, class Inputs>
struct TileMap;

template <class F, class... Out, class... In>
struct TileMap<F, Types<Out...>, Types<In...>> : CpuKernel {
  static constexpr int image = std::max({image_for<In>...});
  TileJob job;

  template <std::size_t... I>
  USMARRAY_INLINE static void compute(const MapStage& stage, int64_t lane, std::index_sequence<I...>) {
    auto rows = stage.rows;
    unroll<sizeof...(Out)>([&](int n) USMARRAY_INLINE { rows[n].mask = -1; });  // as it is, but known here
    const int64_t width = stage.width;
    const int64_t last = std::max<int64_t>(width - cpu::lanes, 0);
    for (int64_t y = 0, height = stage.height; y < height; ++y) {
      for (int64_t x = 0; x < width;) {
        for (x = std::min(x, last); x <= last; x += cpu::lanes) {
          for_each_result<Out...>(F{}(rows[sizeof...(Out) + I].template get<In>(x, y, lane)...),
                                  [&](auto n, auto value)
                                      USMARRAY_INLINE { rows[n].set(x, y, lane, value); });
        }
      }
    }
  }

  using Local = MapStage;

  void operator()(const WorkItem& item, Local& stage) const {
    item.once([&] {
      stage.job = job;
      stage.next = job.tiles.begin(item);
      stage.end = job.tiles.end(item);
      stage.width = 0;
    });
    while (true) {
      item.once([&] { stage.advance(Types<Out...>{}, Types<In...>{}); });
      if (stage.width == 0) return;
      compute(stage, item.lane(), std::index_sequence_for<In...>{});
    }
  }
};

}  // namespace usmarray::kernels
