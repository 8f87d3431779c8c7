// From a functor and a signature to kernels, and from a row of the table to all its signatures.
#pragma once

#include "kernels/map/cpu.hpp"
#include "kernels/map/gpu.hpp"

namespace usmarray::kernels {

template <class Job>
using Launcher = void (*)(runtime::Queue&, int64_t groups, const Job&);

struct MapKernel {
  int outputs;
  int operands;
  std::array<DType, plan::max_operands> dtypes;  ///< the outputs', then the inputs'
  Launcher<DenseJob> dense = nullptr;
  Launcher<DenseJob> dense_halves =
      nullptr;  ///< for arrays of at most two bytes an element; null unless it has floats
  Launcher<RowJob> rows = nullptr;
  Launcher<TileJob> tiles = nullptr;
};

template <class T>
inline constexpr bool is_float_or_narrow = std::same_as<T, float> || sizeof(T) < sizeof(float);

template <class F, class... Out, class... In>
constexpr MapKernel make_kernel(Types<Out...>, Types<In...>) {
  constexpr int widest = std::max({sizeof(Out)..., sizeof(In)...});
  Launcher<DenseJob> dense_halves = nullptr;
  if constexpr (widest == sizeof(float) && (is_float_or_narrow<Out> && ...) &&
                (is_float_or_narrow<In> && ...))
    dense_halves = launch_job<DenseMap<F, Types<Out...>, Types<In...>, sizeof(core::Float16)>>;
  return {sizeof...(Out),
          sizeof...(Out) + sizeof...(In),
          {dtype_for<Out>..., dtype_for<In>...},
          launch_job<DenseMap<F, Types<Out...>, Types<In...>, widest>>,
          dense_halves,
          launch_job<RowMap<F, Types<Out...>, Types<In...>>>,
          launch_job<TileMap<F, Types<Out...>, Types<In...>>>};
}

template <class F, class Outputs, class Inputs>
inline constexpr MapKernel map_kernel = make_kernel<F>(Outputs{}, Inputs{});

/// A function's kernels by promoted dtype; null where it has none.
struct FunctionKernels {
  std::array<const MapKernel*, dtype_count> by_dtype{};
  const MapKernel* signed_with_unsigned = nullptr;
  const MapKernel* unsigned_with_signed = nullptr;
};

template <core::Function Name, class F>
constexpr FunctionKernels instantiate() {
  FunctionKernels kernels;
  core::for_each_dtype([&]<DType D>(Tag<D>) {
    constexpr core::FunctionInfo info = core::info(Name);
    if constexpr (info.computes(D)) {
      constexpr DType compute = info.kernel_dtype(D);
      using T = Type<compute>;
      using First = Type<info.result_dtype(compute)>;
      using Outputs = std::conditional_t<info.results == 1, Types<First>,
                                         Types<First, Type<info.result_dtype(compute, 1)>>>;
      kernels.by_dtype[static_cast<int>(D)] = &map_kernel<F, Outputs, Repeated<T, info.arity>>;
      if constexpr (D == int64 && info.is_comparison()) {
        kernels.signed_with_unsigned = &map_kernel<F, Outputs, Types<int64_t, std::uint64_t>>;
        kernels.unsigned_with_signed = &map_kernel<F, Outputs, Types<std::uint64_t, int64_t>>;
      }
    }
  });
  return kernels;
}

#define USMARRAY_DECLARE_KERNELS(name, ...) extern const FunctionKernels name##_kernels;
USMARRAY_FUNCTIONS(USMARRAY_DECLARE_KERNELS)
#undef USMARRAY_DECLARE_KERNELS

/// Each family's source file applies this to its part of the table.
#define USMARRAY_DEFINE_KERNELS(name, ...) \
  constexpr FunctionKernels name##_kernels = instantiate<core::Function::name, functors::name>();

}  // namespace usmarray::kernels
