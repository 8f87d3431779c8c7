// One call of a function on arrays: its name, where it runs, its checks and its results.
// Every function of this library is written with it, and those of a library on top can be.
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "usmarray/array.hpp"
#include "usmarray/detail/error_name.hpp"

namespace usmarray {

class Operation {
 public:
  /// An operation runs where its inputs are, and throws PlacementError unless they agree. An input is an
  /// Array or an Operand, or an optional or a range of those. `name` must outlive the operation, which
  /// should be a local variable: while it lives, the errors of its thread bear its name.
  template <class... Inputs>
  explicit Operation(std::string_view name, const Inputs&... inputs) : name_{name} {
    (join(inputs), ...);
  }

  /// An operation that puts its result where `options` say, else where `like` is, else by `Defaults`.
  static Operation placed(std::string_view name, const Options& options, const Array* like = nullptr);

  /// The name that errors begin with: that of the outermost operation alive on this thread.
  std::string_view name() const { return name_.outermost(); }
  std::string_view own_name() const { return name_.own(); }
  /// Tells this call from the others of its thread.
  std::uint64_t serial() const { return serial_; }
  const Device& device() const;
  /// That of results: the first of device, shared and host among the inputs.
  UsmType usm_type() const { return usm_type_; }

  /// Throws "name: message".
  template <std::derived_from<Error> Exception>
  [[noreturn]] void fail(std::string_view message) const {
    throw Exception{std::string{name()}.append(": ").append(message)};
  }

  /// An axis from 0 to `ndim - 1`.
  int axis(std::int64_t given, int ndim) const;
  /// Distinct axes, in the order given.
  std::vector<int> axes(const Axes& given, int ndim) const;

  /// `dtype`, or its single-precision counterpart on a device without fp64.
  DType supported(DType dtype) const;
  DType default_dtype(Kind kind) const;
  DType promote(std::span<const Operand> operands) const;
  DType promote(std::initializer_list<Operand> operands) const { return promote(std::span{operands}); }
  Shape broadcast(std::span<const Operand> operands) const;
  Shape broadcast(std::initializer_list<Operand> operands) const { return broadcast(std::span{operands}); }

  void check_supported(DType dtype) const;
  void check_dtype(DType dtype, std::initializer_list<DType> accepted) const;
  void check_ndim(const Array& x, int ndim) const;
  void check_writeable(const Array& x) const;
  /// Checks that a result of `shape` and `dtype` may be written to `out`.
  void check_output(const Array& out, const Shape& shape, DType dtype) const;

  /// Uninitialised memory from the pool. `order` lists the axes from slowest to fastest; the default is C's.
  Array allocate(Shape shape, DType dtype) const;
  Array allocate(Shape shape, DType dtype, const std::vector<int>& order) const;
  Array allocate_like(const Array& x, DType dtype, Order order = Order::K) const;

 private:
  static std::uint64_t next_serial();

  void join(const Array& x);
  void join(const Operand& operand) {
    if (operand.array()) join(*operand.array());
  }
  template <class T>
  void join(const std::optional<T>& input) {
    if (input) join(*input);
  }
  template <std::ranges::range Inputs>
  void join(const Inputs& inputs) {
    for (const auto& input : inputs) join(input);
  }

  detail::ErrorName name_;
  std::uint64_t serial_ = next_serial();
  std::optional<Device> device_;
  UsmType usm_type_ = UsmType::host;
};

/// Whether the address ranges of the two meet, so that writing one might change the other.
bool may_overlap(const Array& a, const Array& b);

}  // namespace usmarray
