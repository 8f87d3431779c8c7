// Elementwise kernels for GPUs.
#pragma once

#include <algorithm>
#include <tuple>

#include "kernels/map.hpp"
#include "kernels/traversal.hpp"

namespace usmarray::kernels {

struct DenseJob {
  MapOperands operands;
  int64_t count;
};

/// For operands that are contiguous, aligned and of the kernel's own types, or constant. A work-item
/// takes one pack, which is one access for each operand.
template <class F, class Out, class... In>
struct DenseMap : GpuKernel {
  static constexpr int width = gpu::pack_bytes / std::max({sizeof(Out), sizeof(In)...});

  template <class T>
  struct alignas(width * sizeof(T)) Pack {
    Stored<T> items[width];
  };

  DenseJob job;

  /// `Item` is T or a pack of them.
  template <class T, class Item>
  USMARRAY_INLINE static Item fetch(const MapOperand& operand, int64_t index) {
    if (operand.view.data) return reinterpret_cast<const Item*>(operand.view.data)[index];
    std::array<Stored<T>, std::same_as<Item, Pack<T>> ? width : 1> repeated;
    unroll<repeated.size()>([&](auto k) USMARRAY_INLINE { repeated[k] = operand.constant.as<Stored<T>>(); });
    return std::bit_cast<Item>(repeated);
  }

  template <std::size_t... I>
  USMARRAY_INLINE void run(int64_t pack, std::index_sequence<I...>) const {
    std::byte* out = job.operands[0].view.data;
    if ((pack + 1) * width <= job.count) {
      const std::tuple<Pack<In>...> in{fetch<In, Pack<In>>(job.operands[I + 1], pack)...};
      Pack<Out> result;
      unroll<width>([&](auto k) USMARRAY_INLINE { result.items[k] = F{}(In(std::get<I>(in).items[k])...); });
      reinterpret_cast<Pack<Out>*>(out)[pack] = result;
    } else {
#pragma nounroll
      for (int64_t i = pack * width; i < job.count; ++i) {
        reinterpret_cast<Stored<Out>*>(out)[i] = F{}(In(fetch<In, Stored<In>>(job.operands[I + 1], i))...);
      }
    }
  }

  void operator()(const Group& group) const {
    run(group.id() * gpu::group_size + group.rank(), std::index_sequence_for<In...>{});
  }
};

struct RowJob {
  MapOperands operands;
  Rows rows;
};

/// For any strides and any dtypes that cast on load.
template <class F, class Out, class... In>
struct RowMap : GpuKernel {
  RowJob job;

  template <class T, int Operand>
  USMARRAY_INLINE std::array<T, gpu::batch> fetch(const Batch& batch) const {
    const MapOperand& operand = job.operands[Operand];
    if (operand.view.data)
      return load<T, gpu::batch>(operand.view, [&](int k) { return batch.offset(Operand, k); });
    std::array<T, gpu::batch> repeated;
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE { repeated[k] = T(operand.constant.as<Stored<T>>()); });
    return repeated;
  }

  template <std::size_t... I>
  USMARRAY_INLINE void run(const Batch& batch, std::index_sequence<I...>) const {
    const std::tuple<std::array<In, gpu::batch>...> in{fetch<In, I + 1>(batch)...};
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      if (k < batch.count) store<Out>(job.operands[0].view, batch.offset(0, k), F{}(std::get<I>(in)[k]...));
    });
  }

  void operator()(const Group& group) const {
    if (const Batch batch = job.rows.batch(group); batch.count > 0)
      run(batch, std::index_sequence_for<In...>{});
  }
};

}  // namespace usmarray::kernels
