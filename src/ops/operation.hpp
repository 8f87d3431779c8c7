// One call of a public function: its name, where it runs, its checks, and the point where it meets the queue.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "core/error.hpp"
#include "core/function_ref.hpp"
#include "core/promotion.hpp"
#include "ops/state.hpp"

namespace usmarray::ops {

class Operation {
 public:
  /// An operation runs where its array inputs are, and they must agree.
  template <class... Inputs>
  explicit Operation(std::string_view name, const Inputs&... inputs) : name_{name} {
    (join(inputs), ...);
  }

  /// An operation that puts its result where `options` say, else where `like` is, else by default.
  static Operation placed(std::string_view name, const Options& options, const Array* like = nullptr);

  std::string_view name() const { return name_; }
  const Device& device() const;
  UsmType usm_type() const { return usm_type_; }

  template <class Exception, class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) const {
    core::fail<Exception>(name_, text, std::forward<Args>(args)...);
  }

  /// An axis from 0 to `ndim - 1`.
  int axis(int64_t given, int ndim) const;
  /// Distinct axes, in the order given.
  AxisList axes(const Axes& given, int ndim) const;

  /// `dtype`, or its single-precision counterpart on a device without fp64.
  DType supported(DType dtype) const;
  DType default_dtype(Kind kind) const { return supported(core::default_dtype(kind)); }
  DType promote(std::span<const Operand> operands) const;
  DType promote(std::initializer_list<Operand> operands) const {
    return promote({operands.begin(), operands.size()});
  }
  void check_supported(DType dtype) const;

  Shape broadcast(std::span<const Operand> operands) const;
  void check_writeable(const Array& x) const;
  /// Checks that a result of `shape` and `dtype` may be written to `out`.
  void check_output(const Array& out, const Shape& shape, DType dtype) const;

  /// Uninitialised memory of the operation's USM kind; `order` lists the axes from slowest to fastest.
  Array allocate(Shape shape, DType dtype, const AxisList& order) const;
  Array allocate(Shape shape, DType dtype) const;
  Array allocate_like(const Array& x, DType dtype, Order order = Order::K) const;

  /// The dispatch point: everything that touches the elements of arrays is queued from inside `work`.
  /// Null entries of `touched` are skipped.
  void run(std::initializer_list<const Array*> touched, core::FunctionRef<void(runtime::Queue&)> work) const;

 private:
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

  std::string_view name_;
  std::optional<Device> device_;
  UsmType usm_type_ = UsmType::host;
};

/// The dtype of an array or a typed scalar; empty for a scalar that adapts.
std::optional<DType> own_dtype(const Operand& operand);

/// NumPy 2's promotion of `operands` together with `dtype`, on a device that has every dtype.
DType promote(std::span<const Operand> operands, std::optional<DType> dtype = {});

}  // namespace usmarray::ops
