#include "kernels/gather.hpp"

#include "kernels/cpu_tiles.hpp"
#include "kernels/traversal.hpp"

namespace usmarray::kernels {
namespace {

constexpr int values = 0;
constexpr int table = 1;
constexpr int indices = 2;

[[gnu::noinline]] int64_t bring_inside(int64_t index, int64_t extent, Bounds bounds, bool huge) {
  if (bounds == Bounds::wrap) {
    return huge ? static_cast<int64_t>(static_cast<std::uint64_t>(index) % extent)
                : (index % extent + extent) % extent;
  }
  return index < 0 && !huge ? 0 : extent - 1;
}

/// The offset in the table that `index` stands for.
[[maybe_unused]] USMARRAY_INLINE inline int64_t resolve(const Lookup& lookup, int64_t index) {
  const int64_t extent = lookup.axis.extent;
  if (index < 0 || index >= extent) [[unlikely]] {
    const bool huge = index < 0 && lookup.indices.dtype == uint64;
    if (index < 0 && index >= -extent && !huge && lookup.bounds != Bounds::clip) {
      index += extent;
    } else {
      if (lookup.fault) *lookup.fault = 1;
      index = bring_inside(index, extent, lookup.bounds, huge);
    }
  }
  return index * lookup.axis.strides[0];
}

template <class T, bool Gathers>
struct GpuLookup : GpuKernel {
  Lookup lookup;
  Rows rows;

  void operator()(const Group& group) const {
    const Batch batch = rows.batch(group);
    if (batch.count == 0) return;
    const auto index =
        load<int64_t, gpu::batch>(lookup.indices, [&](int k) { return batch.offset(indices, k); });
    std::array<T*, gpu::batch> to;
    std::array<const T*, gpu::batch> from;
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      T* value = &at<T>(lookup.values.data + batch.offset(values, k));
      T* entry = &at<T>(lookup.table.data + batch.offset(table, k) + resolve(lookup, index[k]));
      to[k] = Gathers ? value : entry;
      from[k] = Gathers ? entry : value;
    });
    std::array<T, gpu::batch> elements;
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE { elements[k] = *from[k]; });
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      if (k < batch.count) *to[k] = elements[k];
    });
  }
};

template <class T, bool Gathers>
struct CpuLookup : ScalarCpuKernel {
  static constexpr int capacity = cpu::tile_bytes / sizeof(int64_t);

  Lookup lookup;
  Tiles tiles;

  struct Local {
    std::array<int64_t, capacity> staged;
    CastBuffer scratch;
  };

  void operator()(const Group& group, Local& local) const {
    auto& [staged, scratch] = local;
    for (int64_t number = tiles.begin(group); number < tiles.end(group); ++number) {
      const Tile tile = tiles[number];
      const auto patch = [&](const View& view, int operand) {
        return Patch{view.data + tile.first[operand], tiles.grid.x.strides[operand],
                     tiles.grid.y.strides[operand]};
      };
      const Patch dense = patch(lookup.values, values);
      const Patch base = patch(lookup.table, table);
      const Patch index = patch(lookup.indices, indices);
      const int per_row = index.x_stride == 0 ? 1 : tile.width;
      load_patch<int64_t>(reinterpret_cast<std::byte*>(staged.data()), per_row, index, lookup.indices.dtype,
                          per_row, tile.height, scratch);

      for (int y = 0; y < tile.height; ++y) {
        const auto move = [&](int x, int64_t offset) USMARRAY_INLINE {
          T& value = at<T>(dense.at(x, y));
          T& entry = at<T>(base.at(x, y) + offset);
          Gathers ? value = entry : entry = value;
        };
        if (per_row != 1) {
          for (int x = 0; x < tile.width; ++x) move(x, resolve(lookup, staged[y * per_row + x]));
        } else if (const int64_t offset = resolve(lookup, staged[y]); tile.width < cpu::lanes) {
          for (int x = 0; x < tile.width; ++x) move(x, offset);
        } else {
          const Patch row{dense.at(0, y), dense.x_stride, 0};
          const Patch entries{base.at(0, y) + offset, base.x_stride, 0};
          patches::copy<sizeof(T)>(Gathers ? row : entries, Gathers ? entries : row, tile.width, 1);
        }
      }
    }
  }
};

template <bool Gathers>
void look_up(runtime::Queue& queue, const Lookup& lookup, plan::Loop loop) {
  dispatch_by_size(lookup.values.dtype, [&]<DType D>(Tag<D>) {
    if (on_cpu(queue)) {
      using Kernel = CpuLookup<Type<D>, Gathers>;
      const plan::TilePlan plan = plan::plan_tiles(std::move(loop), Kernel::capacity, Kernel::capacity);
      const LoopIndexer indexer{queue, plan.tiles};
      launch(queue, plan.groups, Kernel{{}, lookup, {plan.grid, indexer}});
    } else {
      const plan::RowPlan plan = plan::plan_rows(std::move(loop));
      const LoopIndexer indexer{queue, plan.rows};
      launch(queue, plan.groups, GpuLookup<Type<D>, Gathers>{{}, lookup, {plan.grid, indexer}});
    }
  });
}

}  // namespace

void gather(runtime::Queue& queue, const Lookup& lookup, plan::Loop loop) {
  look_up<true>(queue, lookup, std::move(loop));
}

void scatter(runtime::Queue& queue, const Lookup& lookup, plan::Loop loop) {
  look_up<false>(queue, lookup, std::move(loop));
}

}  // namespace usmarray::kernels
