// The elementwise kernel for CPUs.
#pragma once

#include "kernels/cpu_tiles.hpp"
#include "kernels/map/signature.hpp"

namespace usmarray::kernels {

struct TileJob {
  MapOperands operands;
  Tiles tiles;
  bool streaming;
};

/// Presents each tile of a group as dense runs of the kernel's own types: the operands themselves where
/// they are such runs already, and copies where they are not.
struct MapStage {
  TileJob job;
  int64_t next;
  int64_t end;

  Tile tile;
  int count;  ///< of the tile's elements; 0 before the first tile and after the last
  std::array<std::byte*, plan::max_operands> runs;

  int constants_filled;
  // The padding keeps the same element of each buffer in different cache sets.
  alignas(64) std::byte buffers[plan::max_operands][cpu::tile_bytes + 320];
  CastBuffer scratch;

  Patch patch(int operand) const {
    return {job.operands[operand].view.data + tile.first[operand], job.tiles.grid.x.strides[operand],
            job.tiles.grid.y.strides[operand]};
  }

  /// The kernel computes whole vectors, and only a buffer has room for the excess of the last.
  template <class T>
  bool serves_as_run(int operand) const {
    return count % cpu::lanes == 0 && holds<T>(job.operands[operand].view.dtype) &&
           patch(operand).is_run(sizeof(T), tile.width, tile.height);
  }

  template <class T>
  [[gnu::noinline]] void present(int operand) {
    MapOperand& input = job.operands[operand];
    runs[operand] = buffers[operand];
    if (!input.view.data) {
      const Patch constant{reinterpret_cast<std::byte*>(&input.constant), 0, 0};
      if (constants_filled < count)
        patches::copy<sizeof(T)>({runs[operand], sizeof(T), 0}, constant, count, 1);
    } else if (serves_as_run<T>(operand)) {
      runs[operand] = patch(operand).data;
    } else {
      load_patch<T>(runs[operand], tile.width, patch(operand), input.view.dtype, tile.width, tile.height,
                    scratch);
    }
  }

  template <class T>
  void present_output(int operand) {
    runs[operand] = !job.streaming && serves_as_run<T>(operand) ? patch(operand).data : buffers[operand];
  }

  template <class T>
  void write_back(int operand) {
    if (count == 0 || runs[operand] != buffers[operand]) return;
    store_patch<T>(patch(operand), job.operands[operand].view.dtype, runs[operand], tile.width, tile.height,
                   job.streaming);
  }

  /// Writes the finished tile and presents the next.
  template <class... Out, class... In>
  [[gnu::noinline]] void advance(Types<Out...>, Types<In...>) {
    int operand = 0;
    (write_back<Out>(operand++), ...);
    if (next == end) {
      if (job.streaming) sycl::atomic_fence(sycl::memory_order::seq_cst, sycl::memory_scope::device);
      count = 0;
      return;
    }
    tile = job.tiles[next++];
    count = tile.width * tile.height;
    operand = 0;
    (present_output<Out>(operand++), ...);
    (present<In>(operand++), ...);
    constants_filled = std::max(constants_filled, count);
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
    const auto runs = stage.runs;
    const int64_t count = stage.count;
    for (int64_t first = 0; first < count; first += cpu::lanes) {
      const int64_t i = first + lane;
      for_each_result<Out...>(F{}(In(reinterpret_cast<const Stored<In>*>(runs[sizeof...(Out) + I])[i])...),
                              [&]<class T>(auto n, T value)
                                  USMARRAY_INLINE { reinterpret_cast<Stored<T>*>(runs[n])[i] = value; });
    }
  }

  using Local = MapStage;

  void operator()(const WorkItem& item, Local& stage) const {
    item.once([&] {
      stage.job = job;
      stage.next = job.tiles.begin(item);
      stage.end = job.tiles.end(item);
      stage.count = stage.constants_filled = 0;
    });
    while (true) {
      item.once([&] { stage.advance(Types<Out...>{}, Types<In...>{}); });
      if (stage.count == 0) return;
      compute(stage, item.lane(), std::index_sequence_for<In...>{});
    }
  }
};

}  // namespace usmarray::kernels
