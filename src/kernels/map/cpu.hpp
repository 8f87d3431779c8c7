// The elementwise kernel for CPUs.
#pragma once

#include "kernels/cpu_tiles.hpp"
#include "kernels/map.hpp"
#include "kernels/traversal.hpp"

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

  /// The lanes always run to a multiple of their number, which only a buffer has room for.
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

  /// Writes the finished tile and presents the next.
  template <class Out, class... In>
  [[gnu::noinline]] void advance() {
    if (count > 0 && runs[0] == buffers[0]) {
      store_patch<Out>(patch(0), job.operands[0].view.dtype, runs[0], tile.width, tile.height, job.streaming);
    }
    if (next == end) {
      if (job.streaming) sycl::atomic_fence(sycl::memory_order::seq_cst, sycl::memory_scope::device);
      count = 0;
      return;
    }
    tile = job.tiles[next++];
    count = tile.width * tile.height;
    runs[0] = !job.streaming && serves_as_run<Out>(0) ? patch(0).data : buffers[0];
    int operand = 0;
    (present<In>(++operand), ...);
    constants_filled = std::max(constants_filled, count);
  }
};

template <class F, class Out, class... In>
struct TileMap : CpuKernel {
  static constexpr int image = std::max({image_for<In>...});
  TileJob job;

  template <std::size_t... I>
  USMARRAY_INLINE static void compute(const MapStage& stage, int64_t lane, std::index_sequence<I...>) {
    const auto runs = stage.runs;
    const int64_t count = stage.count;
    for (int64_t first = 0; first < count; first += cpu::lanes) {
      const int64_t i = first + lane;
      reinterpret_cast<Stored<Out>*>(runs[0])[i] =
          F{}(In(reinterpret_cast<const Stored<In>*>(runs[I + 1])[i])...);
    }
  }

  using Local = MapStage;

  void operator()(const Group& group, Local& stage) const {
    group.once([&] {
      stage.job = job;
      stage.next = job.tiles.begin(group);
      stage.end = job.tiles.end(group);
      stage.count = stage.constants_filled = 0;
    });
    while (true) {
      group.once([&] { stage.advance<Out, In...>(); });
      if (stage.count == 0) return;
      compute(stage, group.lane(), std::index_sequence_for<In...>{});
    }
  }
};

}  // namespace usmarray::kernels
