// The array, and the argument types that functions on arrays share.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <variant>
#include <vector>

#include "usmarray/core/device.hpp"
#include "usmarray/core/dtype.hpp"
#include "usmarray/core/errors.hpp"
#include "usmarray/core/scalar.hpp"
#include "usmarray/core/shape.hpp"

namespace usmarray {

namespace engine {
struct ArrayState;
}

class Array;
class Operand;

struct Ellipsis {};
struct NewAxis {};
inline constexpr Ellipsis ellipsis;
inline constexpr NewAxis newaxis;

/// One entry of a subscript. An Array entry holds integers or is a boolean mask.
using Index = std::variant<std::int64_t, Slice, Ellipsis, NewAxis, Array>;

template <class Range>
concept ElementRange = std::ranges::contiguous_range<Range> && Element<std::ranges::range_value_t<Range>>;

struct Flags {
  bool writeable;
  bool c_contiguous;
  bool f_contiguous;

  bool operator==(const Flags&) const = default;
};

/// A strided view of unified shared memory. Copies of an Array, and views of it, share the memory
/// and keep it alive; `const` protects the view, not the elements.
class Array {
 public:
  explicit Array(std::shared_ptr<const engine::ArrayState> state) : state_{std::move(state)} {}

  DType dtype() const;
  const Shape& shape() const;
  /// In elements.
  const Strides& strides() const;
  int ndim() const;
  std::int64_t size() const;
  /// The address of the element at index zero. Work on it may still be queued.
  void* data_ptr() const;
  /// Elements from the start of the underlying memory to `data_ptr()`.
  std::int64_t offset() const;
  Flags flags() const;
  const Device& device() const;
  Queue sycl_queue() const;
  UsmType usm_type() const;

  /// NumPy's indexing: a view, or a copy if the subscript holds an array.
  Array operator[](const std::vector<Index>& subscript) const;
  Array operator[](std::initializer_list<Index> subscript) const;
  Array operator[](const Index& index) const;

  /// `x[subscript] = value`. The value is broadcast and cast.
  void set(const std::vector<Index>& subscript, const Operand& value) const;

  /// A view that refuses writes, as do all views of it.
  Array read_only() const;

  /// The same memory if `device` is on the same hardware and context, else a copy of the viewed elements.
  Array to_device(const Device& device) const;
  /// The same, queued on a queue of either device or on a CUDA stream, as DLPack numbers them.
  Array to_device(const Device& device, const Queue& stream) const;
  Array to_device(const Device& device, std::intptr_t stream) const;

  /// Waits for the only element.
  Scalar item() const;

  /// The same, cast to T.
  template <Element T>
  T item() const {
    check_single();
    T value{};
    copy_to_host(&value, dtype_of<T>);
    return value;
  }

  /// Waits for the elements and copies them in C order to `size() * itemsize(dtype)` bytes of host memory.
  void copy_to_host(void* destination, DType dtype) const;

  /// The same into a span, a vector or an array of exactly `size()` elements, cast to their type.
  template <ElementRange Range>
  void copy_to(Range&& destination) const {
    check_room(std::ranges::size(destination));
    copy_to_host(std::ranges::data(destination), dtype_of<std::ranges::range_value_t<Range>>);
  }

  /// Waits for the elements and returns them in C order, cast to T.
  template <Element T>
  std::vector<T> to_vector() const {
    std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> values(size());
    copy_to_host(values.data(), dtype_of<T>);
    if constexpr (std::same_as<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  const engine::ArrayState& state() const { return *state_; }

 private:
  void check_single() const;
  void check_room(std::size_t elements) const;

  std::shared_ptr<const engine::ArrayState> state_;
};

/// An array or a scalar.
class Operand {
 public:
  Operand(Array array) : value_{std::move(array)} {}
  Operand(Scalar scalar) : value_{scalar} {}
  template <Element T>
  Operand(T value) : value_{Scalar{value}} {}

  /// Exactly one of the two is not null.
  const Array* array() const { return std::get_if<Array>(&value_); }
  const Scalar* scalar() const { return std::get_if<Scalar>(&value_); }

 private:
  std::variant<Array, Scalar> value_;
};

/// The properties of a new array. What is left out comes from the inputs, or else is the default.
struct Options {
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  std::optional<UsmType> usm_type = {};
  std::optional<Queue> sycl_queue = {};  ///< if `device` is given too, they must name the same queue
  Order order = Order::K;
};

/// Where a result goes: into `out`, cast within its kind if need be, or into a new array of `order`.
struct Output {
  std::optional<Array> out = {};
  Order order = Order::K;
};

struct ReduceOptions {
  std::optional<DType> dtype = {};  ///< for sum, prod, mean, var, std and logsumexp: the result's
  bool keepdims = false;
  std::optional<Array> out = {};
};

}  // namespace usmarray
