// What the code of every kernel uses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/numbers.hpp"
#include "core/promotion.hpp"
#include "kernels/view.hpp"
#include "plan/arithmetic.hpp"
#include "plan/tuning.hpp"
#include "runtime/launch/launch.hpp"

/// An array that is indexed at run time leaves a GPU's registers, so helpers that take one must be inlined.
#define USMARRAY_INLINE __attribute__((always_inline))

namespace usmarray::kernels {

using core::Complex;
using core::ComplexFloat;
using core::convert;
using core::dtype_for;
using core::Integer;
using core::Stored;
using core::Tag;
using core::Type;
using plan::ceil_div;
using runtime::AnyKernel;
using runtime::CpuKernel;
using runtime::GpuKernel;
using runtime::launch;
using runtime::ScalarCpuKernel;
using runtime::WorkItem;
using std::int64_t;
namespace cpu = plan::cpu;
namespace gpu = plan::gpu;

template <class T, sycl::memory_scope Scope = sycl::memory_scope::device>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, Scope>;
/// For local memory, which has quicker instructions than one for any address.
template <class T>
using LocalAtomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                                     sycl::access::address_space::local_space>;

inline bool on_cpu(const runtime::Queue& queue) { return queue.hardware().is_cpu(); }

/// The `image` of a kernel that computes in T. Kernels of one type share most of their out-of-line code.
template <core::Number T>
inline constexpr int image_for = static_cast<int>(dtype_for<T>);

/// For tables of kernels that take the same arguments.
template <class Kernel, class Job>
void launch_job(runtime::Queue& queue, int64_t groups, const Job& job) {
  launch(queue, groups, Kernel{{}, job});
}

/// Calls `f` with the constants 0 to N - 1.
template <int N, class F>
USMARRAY_INLINE inline void unroll(F f) {
  [&]<int... I>(std::integer_sequence<int, I...>)
      USMARRAY_INLINE { (f(std::integral_constant<int, I>{}), ...); }(std::make_integer_sequence<int, N>{});
}

template <class T>
USMARRAY_INLINE inline T& at(std::byte* address) {
  return *reinterpret_cast<T*>(address);
}

template <class T>
USMARRAY_INLINE inline T read(const std::byte* address) {
  return static_cast<T>(*reinterpret_cast<const Stored<T>*>(address));
}

/// Whether memory of `dtype` holds T's as they are. Anything but a number has no dtype and always does.
template <class T>
constexpr bool holds(DType dtype) {
  if constexpr (core::Number<T>) return core::same_bits(dtype, dtype_for<T>);
  return true;
}

/// Calls `f` with the type as which memory of `dtype` is read, to be converted to T.
template <class T, class F>
USMARRAY_INLINE inline void with_source_type(DType dtype, F f) {
  if (holds<T>(dtype)) return f(std::type_identity<T>{});
  if constexpr (core::Number<T>) {
    core::with_dtype(dtype, [&]<DType D>(Tag<D>) USMARRAY_INLINE {
      if constexpr (core::casts_on_load(D, dtype_for<T>) && !holds<T>(D)) f(std::type_identity<Type<D>>{});
    });
  }
}

/// The elements at `offset(0)` to `offset(N - 1)`, cast to T. One branch on the dtype serves them all.
template <class T, int N, class Offset>
USMARRAY_INLINE inline std::array<T, N> load(const View& view, Offset offset) {
  std::array<T, N> values{};
  with_source_type<T>(view.dtype, [&]<class S>(std::type_identity<S>) USMARRAY_INLINE {
    unroll<N>([&](auto k) USMARRAY_INLINE { values[k] = convert<T>(read<S>(view.data + offset(k))); });
  });
  return values;
}

template <class T>
USMARRAY_INLINE inline T load(const View& view, int64_t offset) {
  return load<T, 1>(view, [&](int) { return offset; })[0];
}

/// The memory holds T's, or T is float and the memory is of a half type.
template <class T>
USMARRAY_INLINE inline void store(const View& view, int64_t offset, T value) {
  std::byte* address = view.data + offset;
  if constexpr (std::same_as<T, float>) {
    if (view.dtype == float16) return void(at<core::Float16>(address) = core::Float16::round(value));
    if (view.dtype == bfloat16) return void(at<core::BFloat16>(address) = core::BFloat16::round(value));
  }
  at<Stored<T>>(address) = value;
}

/// `store` for reductions and scans, whose integer totals have 64 bits whatever the memory's dtype.
template <class T>
USMARRAY_INLINE inline void store_result(const View& view, int64_t offset, T result) {
  if constexpr (std::same_as<T, std::uint64_t>) {
    switch (view.dtype) {
      case bool_: return store(view, offset, result != 0);
      case int8:
      case uint8: return store(view, offset, static_cast<std::uint8_t>(result));
      case int16:
      case uint16: return store(view, offset, static_cast<std::uint16_t>(result));
      case int32:
      case uint32: return store(view, offset, static_cast<std::uint32_t>(result));
      default: break;
    }
  }
  if constexpr (std::same_as<T, std::uint8_t>) result = view.dtype == bool_ ? result != 0 : result;
  store(view, offset, result);
}

/// Calls `f(Tag<D>{})` for the D among `Ds` that equals `dtype`, which there must be.
template <DType... Ds, class F>
void dispatch(DType dtype, F f) {
  if (!((dtype == Ds && (f(Tag<Ds>{}), true)) || ...))
    throw std::logic_error{"usmarray: no kernel for this dtype"};
}

/// `dispatch` to a type as large as `dtype`, for kernels that move elements without reading them.
template <class F>
void dispatch_by_size(DType dtype, F f) {
  dispatch<uint8, uint16, uint32, uint64, complex128>(core::carrier_dtype(dtype), f);
}

/// `dispatch` to the type in which a floating `dtype` is computed.
template <class F>
void dispatch_floating(DType dtype, F f) {
  dispatch<float32, float64, complex64, complex128>(core::compute_dtype(dtype), f);
}

/// The same for the integer dtypes that `reducers::key_dtype` gives too.
template <class F>
void dispatch_key(DType dtype, F f) {
  kind(dtype) == Kind::integer ? dispatch<uint8, uint16, uint32, int64>(dtype, f)
                               : dispatch_floating(dtype, f);
}

/// `dispatch` to the type in which sums and products of `dtype` are computed.
template <class F>
void dispatch_accumulator(DType dtype, F f) {
  dispatch<uint64, float32, float64, complex64, complex128>(core::modular_dtype(dtype), f);
}

}  // namespace usmarray::kernels
