// The elementwise table as data.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/promotion.hpp"
#include "usmarray/detail/elementwise_table.hpp"

// What `pow` becomes for the usual scalar exponents, which is ten times as fast. They have no public names.
#define USMARRAY_POWERS(ROW)                                                \
  ROW(cube, 1, 1, refuse, refuse, native, refuse, same, costly, "")         \
  ROW(fourth_power, 1, 1, refuse, refuse, native, refuse, same, costly, "") \
  ROW(half_power, 1, 1, refuse, refuse, native, refuse, same, costly, "")
#define USMARRAY_FUNCTIONS(ROW) USMARRAY_ELEMENTWISE(ROW) USMARRAY_POWERS(ROW)

namespace usmarray::core {

enum class Function : std::uint8_t {
#define USMARRAY_ENUMERATOR(name, ...) name,
  USMARRAY_FUNCTIONS(USMARRAY_ENUMERATOR)
#undef USMARRAY_ENUMERATOR
};

/// The table explains these three.
enum class Rule : std::uint8_t {
  native,
  modular,
  exact,
  alias,
  copy,
  to_int8,
  to_float,
  to_double,
  to_bool,
  refuse
};
enum class Result : std::uint8_t { same, real, boolean, count, with_int };
enum class Fusion : std::uint8_t { cheap, costly, never };

struct FunctionInfo {
  std::string_view name;
  int arity;
  int results;
  std::array<Rule, 4> rules;
  Result result;
  Fusion fusion;

  constexpr Rule rule(DType dtype) const { return rules[static_cast<int>(kind(dtype))]; }

  /// Whether operands of `dtype` go to a kernel of this function as they are.
  constexpr bool computes(DType dtype) const { return rule(dtype) <= Rule::exact; }

  /// The dtype of the kernel that serves operands of `dtype`.
  constexpr DType kernel_dtype(DType dtype) const {
    if (rule(dtype) == Rule::exact) return dtype;
    return rule(dtype) == Rule::modular ? modular_dtype(dtype) : compute_dtype(dtype);
  }

  constexpr DType result_dtype(DType dtype, int which = 0) const {
    if (result == Result::with_int && which == 1) return int32;
    if (result == Result::count) return uint8;
    return result == Result::boolean ? bool_ : result == Result::real ? real_dtype(dtype) : dtype;
  }

  /// A comparison is exact for all integers, whatever they would promote to.
  constexpr bool is_comparison() const {
    return arity == 2 && result == Result::boolean && rule(int64) <= Rule::alias;
  }
};

inline constexpr std::array functions{
#define USMARRAY_INFO(name, in, out, boolean, integer, real, complex, result, fusion, doc)               \
  FunctionInfo{                                                                                          \
      #name,         in, out, {Rule::boolean, Rule::integer, Rule::real, Rule::complex}, Result::result, \
      Fusion::fusion},
    USMARRAY_FUNCTIONS(USMARRAY_INFO)
#undef USMARRAY_INFO
};

constexpr const FunctionInfo& info(Function function) { return functions[static_cast<int>(function)]; }

struct Alias {
  Function function;
  bool swaps_operands = false;
};

constexpr Alias alias_of(Function function) {
  switch (function) {
    case Function::greater: return {Function::less, true};
    case Function::greater_equal: return {Function::less_equal, true};
    case Function::fmax: return {Function::maximum};
    case Function::fmin: return {Function::minimum};
    default: return {function};
  }
}

}  // namespace usmarray::core
