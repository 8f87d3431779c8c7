// Elementwise kernels for GPUs.
#pragma once

#include <algorithm>
#include <tuple>

#include "kernels/map/signature.hpp"

namespace usmarray::kernels {

struct DenseJob {
  MapOperands operands;
  int64_t count;
};

/// For operands that are contiguous, aligned and of the kernel's own types, or constant. A work-item
/// takes one pack, which is one access for each operand.
template <class F, class Outputs, class Inputs>
struct DenseMap;

template <class F, class... Out, class... In>
struct DenseMap<F, Types<Out...>, Types<In...>> : GpuKernel {
  static constexpr int width = gpu::pack_bytes / std::max({sizeof(Out)..., sizeof(In)...});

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

  template <class Item>
  USMARRAY_INLINE void put(int output, int64_t index, Item value) const {
    reinterpret_cast<Stored<Item>*>(job.operands[output].view.data)[index] = value;
  }

  template <std::size_t... I>
  USMARRAY_INLINE void run(int64_t pack, std::index_sequence<I...>) const {
    constexpr int outputs = sizeof...(Out);
    if ((pack + 1) * width <= job.count) {
      const std::tuple<Pack<In>...> in{fetch<In, Pack<In>>(job.operands[outputs + I], pack)...};
      std::tuple<Pack<Out>...> out;
      unroll<width>([&](auto k) USMARRAY_INLINE {
        for_each_result<Out...>(F{}(In(std::get<I>(in).items[k])...),
                                [&](auto n, auto value)
                                    USMARRAY_INLINE { std::get<n>(out).items[k] = value; });
      });
      unroll<outputs>([&](auto n) USMARRAY_INLINE { put(n, pack, std::get<n>(out)); });
    } else {
#pragma nounroll
      for (int64_t i = pack * width; i < job.count; ++i) {
        for_each_result<Out...>(F{}(In(fetch<In, Stored<In>>(job.operands[outputs + I], i))...),
                                [&](int n, auto value) USMARRAY_INLINE { put(n, i, value); });
      }
    }
  }

  void operator()(const WorkItem& item) const {
    run(item.group_id() * gpu::group_size + item.local_id(), std::index_sequence_for<In...>{});
  }
};

struct RowJob {
  MapOperands operands;
  Rows rows;
};

/// For any strides and any dtypes that cast on load.
template <class F, class Outputs, class Inputs>
struct RowMap;

template <class F, class... Out, class... In>
struct RowMap<F, Types<Out...>, Types<In...>> : GpuKernel {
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
    const std::tuple<std::array<In, gpu::batch>...> in{fetch<In, sizeof...(Out) + I>(batch)...};
    unroll<gpu::batch>([&](auto k) USMARRAY_INLINE {
      if (k >= batch.count) return;
      for_each_result<Out...>(F{}(std::get<I>(in)[k]...), [&](auto n, auto value) USMARRAY_INLINE {
        store(job.operands[n].view, batch.offset(n, k), value);
      });
    });
  }

  void operator()(const WorkItem& item) const {
    if (const Batch batch = job.rows.batch(item); batch.count > 0)
      run(batch, std::index_sequence_for<In...>{});
  }
};

}  // namespace usmarray::kernels
