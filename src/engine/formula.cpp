#include "engine/formula.hpp"

#include "engine/copies.hpp"
#include "engine/deferral.hpp"
#include "engine/map.hpp"
#include "plan/arithmetic.hpp"

namespace usmarray::engine {
namespace {

const kernels::MapKernel& kernel_for(const runtime::Hardware& hardware, const Formula& formula,
                                     std::span<const Operand> operands) {
  const auto wide = [&](int i) { return core::accumulator_dtype(*own_dtype(operands[i])); };
  switch (formula.form) {
    case Formula::Form::where: return kernels::where_kernel(formula.dtype);
    case Formula::Form::clip: return kernels::clip_kernel(formula.dtype);
    case Formula::Form::mixed_comparison:
      return kernels::function_kernel(hardware, formula.function, wide(0), wide(1));
    default: return kernels::function_kernel(hardware, formula.function, formula.dtype, formula.dtype);
  }
}

std::optional<core::Function> simple_power(std::complex<double> exponent, DType dtype) {
  using enum core::Function;
  if (exponent == 2.0) return square;
  if (kind(dtype) != Kind::real) return std::nullopt;
  for (const auto& [value, function] :
       {std::pair{-1.0, reciprocal}, {0.5, half_power}, {3.0, cube}, {4.0, fourth_power}}) {
    if (exponent == value) return function;
  }
  return std::nullopt;
}

/// No device divides integers quickly, but a constant can become a multiplication.
std::optional<int64_t> constant_divisor(const Formula& formula, std::span<const Operand> operands) {
  const DType dtype = formula.dtype;
  if (!formula.is_function() || formula.function != core::Function::floor_divide) return std::nullopt;
  if (kind(dtype) != Kind::integer || (itemsize(dtype) > 2 && dtype != int64)) return std::nullopt;
  const Scalar* scalar = operands[1].scalar();
  const int64_t* divisor = scalar ? std::get_if<int64_t>(&scalar->value()) : nullptr;
  return divisor && *divisor > 1 && core::fits(*scalar, dtype) ? std::optional{*divisor} : std::nullopt;
}

void divide_into(const Operation& op, const Operand& x, int64_t divisor, const Array& out) {
  const DType dtype = out.dtype();
  const kernels::MapKernel& kernel = kernels::division_kernel(dtype);
  if (dtype == int64) {
    const plan::Divider by = plan::Divider::by(divisor);
    return map_into(op, kernel, out, std::array<Operand, 3>{x, static_cast<int64_t>(by.multiplier), by.shift},
                    dtype);
  }
  const Scalar reciprocal = plan::ceil_div(int64_t{1} << 16 * itemsize(dtype), divisor);
  map_into(op, kernel, out,
           std::array<Operand, 2>{x, reciprocal.typed(core::unsigned_dtype(2 * itemsize(dtype)))}, dtype);
}

/// `abs` and `negative` of halves touch one bit, and so need no conversion.
bool sets_sign_of_halves(const Formula& formula, const Operand& x) {
  const bool sets_sign =
      formula.function == core::Function::abs || formula.function == core::Function::negative;
  return formula.is_function() && sets_sign && is_half(formula.result) && x.array() &&
         x.array()->dtype() == formula.result;
}

void set_sign_into(const Operation& op, bool clears, const Array& x, const Array& out) {
  const auto function = clears ? core::Function::bitwise_and : core::Function::bitwise_xor;
  map_into(op, kernels::function_kernel(hardware(op.device()), function, uint16, uint16),
           reinterpret(out, uint16), std::array<Operand, 2>{reinterpret(x, uint16), clears ? 0x7FFF : 0x8000},
           uint16);
}

void cast_into(const Operation& op, const Operand& value, const Array& out) {
  const DType to = out.dtype();
  const DType from = value.array() ? value.array()->dtype() : to;
  if (core::same_bits(from, to)) {
    copy_into(op, out, value);
  } else if (to == bool_) {
    map_into(op, kernels::function_kernel(hardware(op.device()), core::Function::not_equal, from, from), out,
             std::array<Operand, 2>{value, 0}, from);
  } else {
    map_into(op, kernels::cast_kernel(from, to), out, {&value, 1}, from);
  }
}

}  // namespace

Array evaluate(const Operation& op, Formula formula, std::span<const Operand> operands,
               const Output& output) {
  const Scalar* exponent = formula.function == core::Function::pow ? operands[1].scalar() : nullptr;
  if (const auto power = exponent ? simple_power(exponent->to_complex(), formula.dtype) : std::nullopt) {
    formula.function = *power;
    operands = operands.first(1);
  }
  Array out = map_result(op, operands, formula.result, output);
  if (formula.is_function() && core::info(formula.function).rule(formula.dtype) == core::Rule::alias) {
    const core::Alias alias = core::alias_of(formula.function);
    formula.function = alias.function;
    evaluate_into(op, formula, std::array{operands[alias.swaps_operands], operands[!alias.swaps_operands]},
                  out);
  } else {
    evaluate_into(op, formula, operands, out);
  }
  if (output.out && output.out->dtype() != out.dtype()) return deliver(op, std::move(out), output.out);
  return out;
}

void evaluate_into(const Operation& op, const Formula& formula, std::span<const Operand> operands,
                   const Array& out) {
  if (deferral && deferral->defer(op, formula, operands, out)) return;
  if (formula.form == Formula::Form::cast) return cast_into(op, operands[0], out);
  if (const std::optional divisor = constant_divisor(formula, operands))
    return divide_into(op, operands[0], *divisor, out);
  if (sets_sign_of_halves(formula, operands[0]))
    return set_sign_into(op, formula.function == core::Function::abs, *operands[0].array(), out);
  map_into(op, kernel_for(hardware(op.device()), formula, operands), out, operands, formula.dtype);
}

void evaluate_into(const Operation& op, const Aggregate& aggregate, const Array& x, const Array& out,
                   int64_t length) {
  if (deferral && deferral->defer(op, aggregate, std::array<Operand, 1>{x}, out)) return;
  using namespace plan::reduction;
  using kernels::Reducer;
  const AxisList others = core::without(core::all_axes(x.ndim()), aggregate.axes);
  const Layout lines = layout(x).select(others);
  const Layout line = layout(x).select(aggregate.axes);
  plan::Loop kept = plan::loop_over(lines.shape);
  plan::follow(kept, input, lines, itemsize(x.dtype()));
  plan::follow(kept, output, aggregate.keepdims ? layout(out).select(others) : layout(out),
               itemsize(out.dtype()));
  plan::Loop reduced = plan::loop_over(line.shape);
  plan::follow(reduced, input, line, itemsize(x.dtype()));
  if (aggregate.reducer == Reducer::argmin || aggregate.reducer == Reducer::argmax)
    plan::follow(reduced, position, core::dense_layout(line.shape), 1);
  const bool divides = aggregate.reducer == Reducer::mean || aggregate.reducer == Reducer::variance ||
                       aggregate.reducer == Reducer::deviation;
  const double divisor =
      divides ? static_cast<double>(aggregate.skips_nans ? 0 : length) - aggregate.correction : 1;
  run(op, {&out}, {&x}, [&](runtime::Queue& queue) {
    kernels::reduce(
        queue, {aggregate.reducer, aggregate.compute, view(x), view(out), plan::simplify(std::move(kept)),
                plan::simplify(std::move(reduced)), aggregate.skips_nans, divisor});
  });
}

}  // namespace usmarray::engine
