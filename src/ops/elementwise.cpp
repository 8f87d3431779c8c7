#include "ops/chapter.hpp"

namespace usmarray {

using core::Function;
using core::Rule;
using Form = Formula::Form;

namespace {

/// A scalar that is beyond every value of the integer `dtype`, as an infinity of its sign.
std::optional<Scalar> beyond_range(const Operand& operand, DType dtype) {
  const Scalar* scalar = operand.scalar();
  if (!scalar || scalar->kind() != Kind::integer || core::fits(*scalar, dtype)) return std::nullopt;
  return scalar->to_complex().real() * std::numeric_limits<double>::infinity();
}

/// Integers compare exactly, even where they have no common integer dtype.
Array compare(const Operation& op, Function function, std::span<Operand> operands, DType dtype,
              const Output& output) {
  const DType first = own_dtype(operands[0]).value_or(dtype);
  const DType second = own_dtype(operands[1]).value_or(dtype);
  if (lack_common_integer(first, second))
    return evaluate(op, {Form::mixed_comparison, dtype, bool_, function}, operands, output);
  for (Operand& operand : operands) {
    if (const auto infinity = beyond_range(operand, dtype)) {
      operand = *infinity;
      dtype = float32;
    }
  }
  return evaluate(op, {Form::function, dtype, bool_, function}, operands, output);
}

/// The dtype in which `function` computes on operands that promote to `dtype`.
DType apply_rule(const Operation& op, Rule rule, std::span<const Operand> operands, DType dtype) {
  switch (rule) {
    case Rule::refuse: fail<TypeError>(op, "not defined for {}; cast with astype first", dtype);
    case Rule::to_int8: return int8;
    case Rule::to_double: return op.default_dtype(Kind::real);
    case Rule::to_float: {
      DType smallest = dtype == int64 ? float64 : float16;
      for (const Operand& operand : operands) {
        if (const auto own = own_dtype(operand))
          smallest = promote_types(smallest, core::floating_dtype(*own));
      }
      return op.supported(smallest);
    }
    case Rule::to_bool: return bool_;
    default: return dtype;
  }
}

/// The dtype that a function computes in. Operands that its kernel cannot read are replaced with casts.
DType promote_for(const Operation& op, const core::FunctionInfo& info, std::span<Operand> operands) {
  const DType promoted = op.promote(operands);
  const DType dtype = apply_rule(op, info.rule(promoted), operands, promoted);
  for (Operand& operand : operands) {
    const Array* x = operand.array();
    if (x && !core::casts_on_load(x->dtype(), info.kernel_dtype(dtype))) operand = cast(op, *x, dtype);
  }
  return dtype;
}

/// These give all integers the same answer.
bool is_classification(Function function) {
  return function == Function::isfinite || function == Function::isinf || function == Function::isnan;
}

/// Every function of the table passes through this or the next.
Array apply(Function function, std::span<Operand> operands, const Output& output) {
  const core::FunctionInfo& info = core::info(function);
  const Operation op{info.name, operands, output.out};
  if (is_classification(function) && kind(operands[0].array()->dtype()) <= Kind::integer) {
    const Array answer = map_result(op, operands, bool_, output);
    assign(op, answer, function == Function::isfinite);
    return deliver(op, answer, output.out);
  }
  const DType dtype = promote_for(op, info, operands);
  if (info.is_comparison()) return compare(op, function, operands, dtype, output);
  if (info.rule(dtype) == Rule::copy) {
    const Array& x = *operands[0].array();
    if (!output.out) return copy_as(op, x, dtype, output.order);
    op.check_output(*output.out, shape_for(*output.out, x.shape()), dtype);
    return deliver(op, x, output.out);
  }
  if (const Scalar* exponent = function == Function::pow ? operands[1].scalar() : nullptr) {
    if (kind(dtype) == Kind::integer && exponent->to_complex().real() < 0) {
      fail<ValueError>(op, "integers have no negative powers such as {}; cast to a floating dtype first",
                       *exponent);
    }
  }
  return evaluate(op, {Form::function, dtype, info.result_dtype(dtype), function}, operands, output);
}

std::pair<Array, Array> apply(Function function, std::span<Operand> operands,
                              const std::array<Output, 2>& outputs) {
  const core::FunctionInfo& info = core::info(function);
  const Operation op{info.name, operands, outputs[0].out, outputs[1].out};
  const DType dtype = promote_for(op, info, operands);
  // Both are computed at the operands' shape, and then broadcast to an `out` that is larger.
  const auto result = [&](int which) {
    Output output = outputs[which];
    const DType own = info.result_dtype(dtype, which);
    if (const Shape shape = op.broadcast(operands); output.out && output.out->shape() != shape) {
      op.check_output(*output.out, shape_for(*output.out, shape), own);
      output.out.reset();
    }
    return map_result(op, operands, own, output);
  };
  const std::array results{result(0), result(1)};
  map_into(op, kernels::function_kernel(hardware(op.device()), function, dtype, dtype), results, operands,
           dtype);
  return {deliver(op, results[0], outputs[0].out), deliver(op, results[1], outputs[1].out)};
}

/// A bound of a wider or otherwise signed integer dtype becomes the nearest value of `dtype`.
Operand saturated(const Operation& op, const Operand& bound, DType dtype) {
  const std::optional<DType> own = own_dtype(bound);
  if (!own || kind(*own) != Kind::integer || kind(dtype) != Kind::integer || can_cast(*own, dtype))
    return bound;
  const auto [least, greatest] = integer_limits(dtype);
  if (const Array* x = bound.array()) return cast(op, clip(*x, least, greatest), dtype);
  const Scalar& value = *bound.scalar();
  if (core::fits(value, dtype)) return value.typed(dtype);
  return value.to_complex().real() < 0 ? Scalar{least} : Scalar{greatest};
}

Array part(const Array& x, int index) {
  Layout parts = layout(x);
  for (std::int64_t& stride : parts.strides) stride *= 2;
  parts.offset = 2 * parts.offset + index;
  return with_layout(x, std::move(parts), real_dtype(x.dtype()));
}

}  // namespace

#define USMARRAY_OPERANDS_1 x
#define USMARRAY_OPERANDS_2 x1, x2
#define USMARRAY_OPERANDS_3 x1, x2, x3
#define USMARRAY_DEFINE(name, in, out, ...)                                                   \
  USMARRAY_RESULT_##out name(USMARRAY_PARAMETERS_##in, const USMARRAY_OUTPUT_##out& output) { \
    std::array<Operand, in> operands{USMARRAY_OPERANDS_##in};                                 \
    return apply(Function::name, operands, output);                                           \
  }
USMARRAY_ELEMENTWISE(USMARRAY_DEFINE)

Array where(const Array& condition, const Operand& x1, const Operand& x2, const Output& output) {
  const Operation op{"where", condition, x1, x2, output.out};
  const DType dtype = op.promote({x1, x2});
  const std::array<Operand, 3> operands{cast(op, condition, bool_), x1, x2};
  return evaluate(op, {Form::where, dtype, dtype}, operands, output);
}

Array clip(const Array& x, const std::optional<Operand>& min, const std::optional<Operand>& max,
           const Output& output) {
  const Operation op{"clip", x, min, max, output.out};
  // A bound that x's dtype cannot reach is no bound.
  const auto binds = [&](const std::optional<Operand>& bound, int side) {
    const auto infinity = bound ? beyond_range(*bound, x.dtype()) : std::nullopt;
    return bound && !(infinity && infinity->to_complex().real() * side > 0);
  };
  const bool below = binds(min, -1);
  const bool above = binds(max, 1);
  // Integer bounds saturate, unless the other one makes the result floating.
  const bool stays_integer = std::ranges::none_of(std::array{&min, &max}, [](const auto* bound) {
    return *bound && kind(promote({&**bound, 1})) > Kind::integer;
  });
  const auto fitted = [&](const Operand& bound) {
    return stays_integer ? saturated(op, bound, x.dtype()) : bound;
  };
  const std::array<Operand, 3> operands{x, below ? fitted(*min) : x, above ? fitted(*max) : x};
  const DType dtype = op.promote(operands);
  const Formula formula{below && above ? Form::clip : Form::function, dtype, dtype,
                        below ? Function::maximum : Function::minimum};
  const std::array<Operand, 2> one_bound{x, operands[below ? 1 : 2]};
  const auto inputs = below && above ? std::span<const Operand>{operands} : one_bound;

  if (dtype == x.dtype() || kind(dtype) != kind(x.dtype())) return evaluate(op, formula, inputs, output);
  const Array clipped = cast(op, evaluate(op, formula, inputs, {.order = output.order}), x.dtype());
  if (output.out) op.check_output(*output.out, shape_for(*output.out, clipped.shape()), clipped.dtype());
  return deliver(op, clipped, output.out);
}

Array detail::pack_bits(const Array& x, bool lowest_first) {
  const Operation op{"packbits", x};
  const int last = op.axis(-1, x.ndim());
  const int64_t length = x.shape().back();
  Shape shape = x.shape();
  shape.back() = plan::ceil_div(length, 8);
  Array packed = op.allocate(shape, uint8);
  Layout words = core::dense_layout(shape);
  shape.back() *= 8;
  const bool is_in_words = itemsize(x.dtype()) == 1 && shape == x.shape() && layout(x).is_c_contiguous() &&
                           (x.offset() | reinterpret_cast<std::intptr_t>(x.data_ptr())) % 8 == 0;
  const Array bytes = is_in_words ? x : op.allocate(shape, bool_);
  if (!is_in_words) {
    not_equal(x, false, {.out = slice(bytes, last, 0, length)});
    assign(op, slice(bytes, last, length, shape.back()), false);
  }
  words.offset = bytes.offset() / 8;
  const std::uint64_t multiplier = lowest_first ? 0x0102'0408'1020'4080 : 0x8040'2010'0804'0201;
  map_into(op, kernels::packing_kernel(), packed,
           std::array<Operand, 2>{with_layout(bytes, std::move(words), uint64), multiplier}, uint64);
  return packed;
}

Array real(const Array& x) { return kind(x.dtype()) == Kind::complex ? part(x, 0) : x; }

Array imag(const Array& x) {
  if (kind(x.dtype()) == Kind::complex) return part(x, 1);
  return filled(Operation{"imag", x}, x.shape(), x.dtype(), 0).read_only();  // a write would not reach `x`
}

}  // namespace usmarray
