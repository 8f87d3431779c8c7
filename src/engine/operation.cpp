#include "engine/operation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "engine/deferral.hpp"

namespace usmarray {

using namespace engine;

namespace {

/// A copy, so that an operation which ends on another thread leaves nothing dangling.
constinit thread_local std::array<char, 64> outermost_name{};

}  // namespace

detail::ErrorName::ErrorName(std::string_view function) : own_{function}, is_outermost_{!outermost_name[0]} {
  if (is_outermost_) outermost_name[function.copy(outermost_name.data(), outermost_name.size() - 1)] = '\0';
}

detail::ErrorName::~ErrorName() {
  if (is_outermost_) outermost_name[0] = '\0';
}

std::string_view detail::ErrorName::outermost() const {
  return is_outermost_ || !outermost_name[0] ? own_ : outermost_name.data();
}

std::uint64_t Operation::next_serial() {
  static constinit thread_local std::uint64_t count = 0;
  return ++count;
}

Operation Operation::placed(std::string_view name, const Options& options, const Array* like) {
  Operation op{name};
  if (options.device && options.sycl_queue && *options.device != options.sycl_queue->device()) {
    engine::fail<PlacementError>(
        op, "device ({}) and sycl_queue ({}) name different queues; give only one of them",
        to_string(*options.device), to_string(*options.sycl_queue));
  }
  op.device_ = options.sycl_queue ? options.sycl_queue->device() : options.device;
  if (!op.device_) op.device_ = like ? like->device() : default_device();
  std::optional<UsmType> usm_type = options.usm_type;
  if (!usm_type) usm_type = like ? like->usm_type() : Defaults::current().usm_type;
  op.usm_type_ = usm_type.value_or(UsmType::device);
  return op;
}

void Operation::join(const Array& x) {
  usm_type_ = std::min(usm_type_, x.usm_type());
  if (!device_) device_ = x.device();
  if (*device_ == x.device()) return;
  const std::string other = to_string(x.device());
  engine::fail<PlacementError>(
      *this, "the operands are on different {} ({} and {}); move one with x.to_device({})",
      &hardware(*device_) == &hardware(x.device()) ? "queues" : "devices", to_string(*device_), other,
      other == x.device().str() ? fmt::format("{:?}", other) : "y.device");
}

const Device& Operation::device() const {
  if (!device_) fail<TypeError>("every operand is a scalar; make one an array with asarray");
  return *device_;
}

int Operation::axis(int64_t given, int ndim) const {
  if (given < -ndim || given >= ndim) {
    if (ndim == 0)
      engine::fail<AxisError>(*this, "axis {} is out of bounds for a 0-dimensional array, which has none",
                              given);
    engine::fail<AxisError>(*this, "axis {} is out of bounds for {} dimensions; use one from {} to {}", given,
                            ndim, -ndim, ndim - 1);
  }
  return static_cast<int>(given < 0 ? given + ndim : given);
}

AxisList Operation::axes(const Axes& given, int ndim) const {
  if (!given.listed()) return core::all_axes(ndim);
  AxisList result;
  for (const int64_t each : *given.listed()) {
    result.push_back(axis(each, ndim));
    if (std::ranges::count(result, result.back()) > 1) {
      engine::fail<ValueError>(*this, "axis {} is repeated in {}; name each axis once", result.back(),
                               core::tuple(*given.listed()));
    }
  }
  return result;
}

DType Operation::supported(DType dtype) const {
  if (device().has_fp64() || !core::needs_fp64(dtype)) return dtype;
  return dtype == float64 ? float32 : complex64;
}

DType Operation::default_dtype(Kind kind) const { return supported(core::default_dtype(kind)); }

void Operation::check_dtype(DType dtype, std::initializer_list<DType> accepted) const {
  if (std::ranges::count(accepted, dtype) == 0) {
    engine::fail<TypeError>(*this, "{} is not supported; cast to {} with astype", dtype,
                            fmt::join(accepted.begin(), accepted.end(), " or "));
  }
}

void Operation::check_ndim(const Array& x, int ndim) const {
  if (x.ndim() != ndim) {
    engine::fail<ValueError>(*this, "shape {} is not {}-dimensional; reshape or index the array first",
                             core::tuple(x.shape()), ndim);
  }
}

void Operation::check_supported(DType dtype) const {
  if (supported(dtype) != dtype) {
    engine::fail<TypeError>(*this,
                            "{} has no double precision, so no {}; ask for dtype={}, or use another device",
                            device().str(), dtype, supported(dtype));
  }
}

DType Operation::promote(std::span<const Operand> operands) const {
  return supported(engine::promote(operands));
}

Shape Operation::broadcast(std::span<const Operand> operands) const {
  Shape shape;
  for (const Operand& operand : operands) {
    if (operand.array()) core::broadcast_into(name(), shape, operand.array()->shape());
  }
  return shape;
}

void Operation::check_writeable(const Array& x) const {
  if (!x.state().writeable) engine::fail<ValueError>(*this, "the destination is read-only; write to a copy");
  if (layout(x).repeats_elements()) {
    engine::fail<ValueError>(*this, "the destination repeats its elements (strides {}); write to a copy",
                             core::tuple(x.strides()));
  }
}

void Operation::check_output(const Array& out, const Shape& shape, DType dtype) const {
  check_writeable(out);
  if (out.shape() != shape)
    engine::fail<ValueError>(*this, "the result has shape {}, but the destination has shape {}",
                             core::tuple(shape), core::tuple(out.shape()));
  if (!core::casts_within_kind(dtype, out.dtype())) {
    engine::fail<TypeError>(*this,
                            "cannot write a result of {} to an array of {}; cast the result with astype",
                            dtype, out.dtype());
  }
}

Array Operation::allocate(Shape shape, DType dtype, const AxisList& order) const {
  check_supported(dtype);
  core::check_shape(name(), shape, itemsize(dtype));
  Layout dense = core::dense_layout(std::move(shape), order);
  auto storage = std::make_shared<runtime::Storage>(device().impl(), usm_type_,
                                                    dense.size() * itemsize(dtype), deferral != nullptr);
  return make_array({std::move(storage), device(), dtype, std::move(dense)});
}

Array Operation::allocate(Shape shape, DType dtype) const {
  const AxisList order = core::all_axes(static_cast<int>(shape.size()));
  return allocate(std::move(shape), dtype, order);
}

Array Operation::allocate_like(const Array& x, DType dtype, Order order) const {
  return allocate(x.shape(), dtype, core::memory_order(order, x.ndim(), std::array{&layout(x)}));
}

namespace engine {

std::optional<DType> own_dtype(const Operand& operand) {
  return operand.array() ? operand.array()->dtype() : operand.scalar()->dtype();
}

DType promote(std::span<const Operand> operands, std::optional<DType> dtype) {
  Kind scalars = Kind::boolean;
  for (const Operand& operand : operands) {
    if (const auto own = own_dtype(operand)) {
      dtype = promote_types(dtype.value_or(bool_), *own);
    } else {
      scalars = std::max(scalars, operand.scalar()->kind());
    }
  }
  return core::promote_with_scalar(dtype.value_or(bool_), scalars);
}

}  // namespace engine
}  // namespace usmarray
