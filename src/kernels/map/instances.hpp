// From a functor and a signature to kernels, and from a row of the table to all its signatures.
#pragma once

#include "kernels/map/cpu.hpp"
#include "kernels/map/gpu.hpp"

namespace usmarray::kernels {

template <class Job>
using Launcher = void (*)(runtime::Queue&, int64_t groups, const Job&);

struct MapKernel {
  int arity;
  std::array<DType, plan::max_operands> dtypes;  ///< the output's, then the inputs'
  Launcher<DenseJob> dense;
  Launcher<RowJob> rows;
  Launcher<TileJob> tiles;
};

template <class F, class Out, class... In>
inline constexpr MapKernel map_kernel{sizeof...(In),
                                      {dtype_for<Out>, dtype_for<In>...},
                                      launch_job<DenseMap<F, Out, In...>>,
                                      launch_job<RowMap<F, Out, In...>>,
                                      launch_job<TileMap<F, Out, In...>>};

/// A function's kernels by promoted dtype; null where it has none.
struct FunctionKernels {
  std::array<const MapKernel*, dtype_count> by_dtype{};
  const MapKernel* signed_with_unsigned = nullptr;
  const MapKernel* unsigned_with_signed = nullptr;
};

template <core::Function Name, class F>
constexpr FunctionKernels instantiate() {
  static_assert(std::is_empty_v<F>);
  constexpr core::FunctionInfo info = core::info(Name);
  FunctionKernels kernels;
  core::for_each_dtype([&]<DType D>(Tag<D>) {
    if constexpr (core::info(Name).computes(D)) {
      constexpr DType compute = core::info(Name).kernel_dtype(D);
      using T = Type<compute>;
      using Out = Type<core::info(Name).result_dtype(compute)>;
      if constexpr (core::info(Name).arity == 1) {
        kernels.by_dtype[static_cast<int>(D)] = &map_kernel<F, Out, T>;
      } else {
        kernels.by_dtype[static_cast<int>(D)] = &map_kernel<F, Out, T, T>;
      }
    }
  });
  if constexpr (info.is_comparison()) {
    kernels.signed_with_unsigned = &map_kernel<F, bool, int64_t, std::uint64_t>;
    kernels.unsigned_with_signed = &map_kernel<F, bool, std::uint64_t, int64_t>;
  }
  return kernels;
}

#define USMARRAY_DECLARE_KERNELS(name, ...) extern const FunctionKernels name##_kernels;
USMARRAY_ELEMENTWISE(USMARRAY_DECLARE_KERNELS)
#undef USMARRAY_DECLARE_KERNELS

/// Each family's source file applies this to its part of the table.
#define USMARRAY_DEFINE_KERNELS(name, ...) \
  constexpr FunctionKernels name##_kernels = instantiate<core::Function::name, functors::name>();

}  // namespace usmarray::kernels
