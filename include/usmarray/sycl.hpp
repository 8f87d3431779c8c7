// For kernels of your own: queues, pointers, typed views, and a place in the order of an array's work.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <memory>
#include <sycl/sycl.hpp>
#include <type_traits>
#include <vector>

#include "usmarray/usmarray.hpp"

namespace usmarray {

// Queues

/// The Device that works on `queue`, if that is in order. It has pools of its own, and the last array or
/// Device to let go of it waits for the queue. For a queue that is out of order, the result is
/// `default_device_for(queue)`, made to wait for the work that `queue` holds now.
Device from_sycl(const sycl::queue& queue);

/// Our default queue for the device and context of `queue`. It and its pools last as long as the process.
Device default_device_for(const sycl::queue& queue);

/// The in-order queue behind a Device, a Queue or `x.device()`.
sycl::queue to_sycl(const Device& device);

// Element types

/// A type that kernels can use for the elements of an array.
template <class T>
concept KernelElement =
    Element<T> || std::same_as<T, sycl::half> || std::same_as<T, sycl::ext::oneapi::bfloat16>;

template <KernelElement T>
inline constexpr DType kernel_dtype = [] {
  if constexpr (Element<T>) {
    return dtype_of<T>;
  } else {
    return std::same_as<T, sycl::half> ? float16 : bfloat16;
  }
}();

/// Calls `work.template operator()<T>()` with the one of the listed types that is `dtype`, or throws
/// TypeError: `dispatch<float, double>(op, x.dtype(), [&]<class T> { ... })`.
template <KernelElement First, KernelElement... Others, class Work>
decltype(auto) dispatch(const Operation& op, DType dtype, Work&& work) {
  op.check_dtype(dtype, {kernel_dtype<First>, kernel_dtype<Others>...});
  if constexpr (sizeof...(Others) > 0) {
    if (dtype != kernel_dtype<First>) return dispatch<Others...>(op, dtype, work);
  }
  return work.template operator()<First>();
}

// Pointers

/// An array over USM of the context of `device`. It takes over `memory.owner`, also if it throws, and lets
/// go of it once the last array is gone and the work on it has ended. Work that you queued on the memory
/// must be on the same queue, or have ended, or be joined with `enqueue_after`.
Array wrap(const Memory& memory, const Device& device);

/// The same for elements in C order; read-only if they are const.
template <class T>
  requires KernelElement<std::remove_const_t<T>>
Array wrap(T* data, const Shape& shape, const Device& device, std::shared_ptr<void> owner = {}) {
  using Plain = std::remove_const_t<T>;
  return wrap({const_cast<Plain*>(data), kernel_dtype<Plain>, shape, c_strides(shape, sizeof(T)),
               !std::is_const_v<T>, std::move(owner)},
              device);
}

/// The same with a function that frees the memory.
template <class T, std::invocable<T*> Deleter>
Array wrap(T* data, const Shape& shape, const Device& device, Deleter deleter) {
  return wrap(data, shape, device, std::make_shared<std::unique_ptr<T, Deleter>>(data, std::move(deleter)));
}

// Views

/// The elements of an N-dimensional array, for a kernel to capture. It does not keep the memory alive, so
/// use it inside `enqueue`. With a const T it only reads.
template <class T, int N>
  requires KernelElement<std::remove_const_t<T>>
class View {
 public:
  /// Throws unless `x` has this dtype and number of dimensions, and may be written if T is not const.
  View(const Operation& op, const Array& x) : data_{static_cast<T*>(x.data_ptr())} {
    op.check_dtype(x.dtype(), {kernel_dtype<std::remove_const_t<T>>});
    op.check_ndim(x, N);
    if constexpr (!std::is_const_v<T>) op.check_writeable(x);
    std::ranges::copy(x.shape(), shape_.begin());
    std::ranges::copy(x.strides(), strides_.begin());
  }

  /// The element at index zero.
  T* data() const { return data_; }
  std::int64_t extent(int axis) const { return shape_[axis]; }
  /// In elements; it may be negative or zero.
  std::int64_t stride(int axis) const { return strides_[axis]; }

  /// The shape, for `parallel_for`.
  auto range() const
    requires(N >= 1 && N <= 3)
  {
    return std::apply([](auto... extents) { return sycl::range<N>{static_cast<std::size_t>(extents)...}; },
                      shape_);
  }

  /// Indices are not checked.
  template <std::integral... Indices>
    requires(sizeof...(Indices) == N)
  T& operator()(Indices... indices) const {
    return at(std::array<std::int64_t, N>{static_cast<std::int64_t>(indices)...});
  }

  template <int M>
    requires(M == N)
  T& operator[](sycl::id<M> index) const {
    return at(index);
  }

 private:
  // A loop would make a GPU copy the strides to each work-item's stack.
  T& at(const auto& index) const {
    return [&]<int... Axis>(std::integer_sequence<int, Axis...>) -> T& {
      return data_[(std::int64_t{0} + ... + (static_cast<std::int64_t>(index[Axis]) * strides_[Axis]))];
    }(std::make_integer_sequence<int, N>{});
  }

  T* data_;
  std::array<std::int64_t, N> shape_{};
  std::array<std::int64_t, N> strides_{};
};

// Order

/// Lets `work` submit to the operation's queue as our own kernels do: after all earlier work on the `touched`
/// arrays, before all later work, and before their memory is freed or reused. The host waits only if a host
/// library can see one of them. A sycl::exception from `work` becomes a DeviceError.
///
/// If the work is only kernels, and takes as long as a pass over so many `elements`, say so: later calls then
/// need not take the care that long work and host tasks ask for.
void enqueue(const Operation& op, const std::vector<Array>& touched,
             const std::function<void(sycl::queue&)>& work,
             std::int64_t elements = std::numeric_limits<std::int64_t>::max());

/// The same for work on other queues of the context. It must depend on the event that `work` is given, and
/// have ended with the event that `work` returns.
void enqueue_after(const Operation& op, const std::vector<Array>& touched,
                   const std::function<sycl::event(const sycl::event& ready)>& work);

}  // namespace usmarray
