#include "engine/fusion/coverage.hpp"

#include <algorithm>
#include <limits>

namespace usmarray::fusion {

using core::Function;
using kernels::Reducer;
using Form = Formula::Form;

std::optional<Monoid> monoid_for(const Aggregate& aggregate, DType input) {
  const auto make = [](Function function, DType dtype, double identity) {
    return Monoid{function, dtype, core::cast(core::Value::of(identity), float64, dtype)};
  };
  const DType dtype = arithmetic_dtype(aggregate.compute);
  const bool is_real = kind(dtype) >= Kind::real;
  if (aggregate.skips_nans) return std::nullopt;
  switch (aggregate.reducer) {
    case Reducer::count_nonzero: return make(Function::add, int32, 0);
    case Reducer::any: return make(Function::maximum, bool_, 0);
    case Reducer::all: return make(Function::minimum, bool_, 1);
    // So few small integers cannot overflow, which spares the program 64-bit steps.
    case Reducer::mean:
    case Reducer::sum: return make(Function::add, !is_real && itemsize(input) < 4 ? int32 : dtype, -0.0);
    // A product of floats has to remember more than its value.
    case Reducer::prod: return is_real ? std::nullopt : std::optional{make(Function::multiply, dtype, 1)};
    case Reducer::min:
    case Reducer::max: {
      const bool largest = aggregate.reducer == Reducer::max;
      const Function function = largest ? Function::maximum : Function::minimum;
      if (is_real) return make(function, dtype, (largest ? -1 : 1) * std::numeric_limits<double>::infinity());
      const std::uint64_t ones = dtype == bool_ ? 1 : ~std::uint64_t{0} >> (64 - 8 * itemsize(dtype));
      const std::uint64_t least = is_signed_integer(dtype) ? ones / 2 + 1 : 0;
      return Monoid{function, dtype, core::Value::of(largest ? least : least ^ ones)};
    }
    default: return std::nullopt;
  }
}

bool can_fuse(const engine::Work& work, std::span<const Operand> operands, const Device& device) {
  const bool has_wide_words = device.has_fp64();
  const auto fits = [&](DType dtype) {
    return kind(dtype) != Kind::complex && (itemsize(dtype) < 8 || has_wide_words);
  };
  const auto input_fits = [&](const Operand& input) {
    return !input.array() || fits(input.array()->dtype());
  };
  if (!std::ranges::all_of(operands, input_fits)) return false;

  if (const auto* aggregate = std::get_if<Aggregate>(&work)) {
    const std::optional<Monoid> monoid = monoid_for(*aggregate, operands[0].array()->dtype());
    return monoid && fits(monoid->dtype) && !aggregate->axes.empty();
  }
  const auto& formula = std::get<Formula>(work);
  if (formula.form != Form::function) return fits(formula.dtype) && formula.form != Form::mixed_comparison;
  const core::FunctionInfo& info = core::info(formula.function);
  return fits(formula.dtype) && info.fusion != core::Fusion::never &&
         !is_half(info.kernel_dtype(formula.dtype));
}

bool is_cheap(const Node& node) {
  const Formula* formula = node.formula();
  return formula && node.can_fuse &&
         (formula->form != Form::function || core::info(formula->function).fusion == core::Fusion::cheap);
}

DType stored_dtype(const Graph& graph, const Node& node) {
  if (node.formula()) return node.formula()->result;
  const Reducer reducer = node.aggregate()->reducer;
  return reducer == Reducer::min || reducer == Reducer::max ? node.aggregate()->result
                                                            : monoid_for(graph, node).dtype;
}

}  // namespace usmarray::fusion
