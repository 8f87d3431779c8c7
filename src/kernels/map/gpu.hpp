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

/// What one access reads or writes.
template <class T, int N>
struct alignas(N * sizeof(T)) Pack {
  Stored<T> items[N];
};

namespace packs {

/// The pack is passed by value, so that it is read in one access.
template <class To, class From, int N>
USMARRAY_INLINE inline Pack<To, N> converted(Pack<From, N> pack) {
  Pack<To, N> result;
#ifdef __NVPTX__
  // One instruction converts a number. Keeping the sign of a NaN takes six more, so a pack is tested whole.
  if constexpr (std::same_as<To, core::Float16> || std::same_as<From, core::Float16>) {
    bool has_nan = false;
    unroll<N>([&](auto k) USMARRAY_INLINE {
      if constexpr (std::same_as<To, float>) {
        result.items[k] = std::bit_cast<_Float16>(pack.items[k]);
        has_nan |= sycl::isnan(result.items[k]);
      } else {
        result.items[k] = std::bit_cast<To>(static_cast<_Float16>(pack.items[k]));
        has_nan |= sycl::isnan(pack.items[k]);
      }
    });
    if (!has_nan) [[likely]]
      return result;
  }
#endif
  unroll<N>([&](auto k) USMARRAY_INLINE { result.items[k] = convert<To>(pack.items[k]); });
  return result;
}

template <class T, int N>
USMARRAY_INLINE inline Pack<T, N>& pack_at(const MapOperand& operand, int64_t index) {
  return reinterpret_cast<Pack<T, N>*>(operand.view.data)[index];
}

template <class T, int N, int Widest>
USMARRAY_INLINE inline Pack<T, N> fetch(const MapOperand& operand, int64_t index) {
  if (!operand.view.data) {
    Pack<T, N> repeated;
    unroll<N>([&](auto k) USMARRAY_INLINE { repeated.items[k] = operand.constant.as<Stored<T>>(); });
    return repeated;
  }
  if constexpr (std::same_as<T, float>) {
    if (operand.view.dtype == float16) return converted<T>(pack_at<core::Float16, N>(operand, index));
    if (operand.view.dtype == bfloat16 || sizeof(T) > Widest)
      return converted<T>(pack_at<core::BFloat16, N>(operand, index));
  }
  return pack_at<T, N>(operand, index);
}

template <int Widest, class T, int N>
USMARRAY_INLINE inline void put(const MapOperand& operand, int64_t index, Pack<T, N> pack) {
  if constexpr (std::same_as<T, float>) {
    if (operand.view.dtype == float16)
      return void(pack_at<core::Float16, N>(operand, index) = converted<core::Float16>(pack));
    if (operand.view.dtype == bfloat16 || sizeof(T) > Widest)
      return void(pack_at<core::BFloat16, N>(operand, index) = converted<core::BFloat16>(pack));
  }
  pack_at<T, N>(operand, index) = pack;
}

}  // namespace packs

/// For operands that are constant, or contiguous, aligned and of the kernel's own types or a half type. A
/// work-item takes one pack, which is one access for each operand. `Widest` is the size of the widest element
/// in memory; if that is 2, every float is stored as a half type.
template <class F, class Outputs, class Inputs, int Widest>
struct DenseMap;

template <class F, class... Out, class... In, int Widest>
struct DenseMap<F, Types<Out...>, Types<In...>, Widest> : GpuKernel {
  static constexpr int width = gpu::pack_bytes / Widest;

  DenseJob job;

  template <int N, std::size_t... I>
  USMARRAY_INLINE void compute(int64_t index, std::index_sequence<I...>) const {
    const std::tuple<Pack<In, N>...> in{
        packs::fetch<In, N, Widest>(job.operands[sizeof...(Out) + I], index)...};
    std::tuple<Pack<Out, N>...> out;
    unroll<N>([&](auto k) USMARRAY_INLINE {
      for_each_result<Out...>(F{}(In(std::get<I>(in).items[k])...),
                              [&](auto n, auto value) USMARRAY_INLINE { std::get<n>(out).items[k] = value; });
    });
    unroll<sizeof...(Out)>(
        [&](auto n) USMARRAY_INLINE { packs::put<Widest>(job.operands[n], index, std::get<n>(out)); });
  }

  USMARRAY_INLINE void operator()(const WorkItem& item) const {
    const int64_t pack = item.group_id() * gpu::group_size + item.local_id();
    if ((pack + 1) * width <= job.count) return compute<width>(pack, std::index_sequence_for<In...>{});
#pragma nounroll
    for (int64_t i = pack * width; i < job.count; ++i) compute<1>(i, std::index_sequence_for<In...>{});
  }
};

struct RowJob {
  MapOperands operands;
  Rows rows;
};

template <class T, int Operand>
USMARRAY_INLINE inline std::array<T, gpu::batch> fetch_batch(const RowJob& job, const Batch& batch) {
  const MapOperand& operand = job.operands[Operand];
  if (operand.view.data)
    return load<T, gpu::batch>(operand.view, [&](int k) { return batch.offset(Operand, k); });
  std::array<T, gpu::batch> repeated;
  unroll<gpu::batch>([&](auto k) USMARRAY_INLINE { repeated[k] = T(operand.constant.as<Stored<T>>()); });
  return repeated;
}

/// For any strides and any dtypes that cast on load.
template <class F, class Outputs, class Inputs>
struct RowMap;

template <class F, class... Out, class... In>
struct RowMap<F, Types<Out...>, Types<In...>> : GpuKernel {
  RowJob job;

  template <std::size_t... I>
  USMARRAY_INLINE void run(const Batch& batch, std::index_sequence<I...>) const {
    const std::tuple<std::array<In, gpu::batch>...> in{fetch_batch<In, sizeof...(Out) + I>(job, batch)...};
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
