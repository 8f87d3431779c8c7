// The elementwise table as data.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/promotion.hpp"
#include "usmarray/detail/elementwise_table.hpp"

namespace usmarray::core {

enum class Function : std::uint8_t {
#define USMARRAY_ENUMERATOR(name, ...) name,
  USMARRAY_ELEMENTWISE(USMARRAY_ENUMERATOR)
#undef USMARRAY_ENUMERATOR
};

/// The table explains both.
enum class Rule : std::uint8_t {
  native,
  modular,
  exact,
  copy,
  to_int8,
  to_float,
  to_double,
  to_bool,
  refuse
};
enum class Result : std::uint8_t { same, real, boolean };

struct FunctionInfo {
  std::string_view name;
  int arity;
  std::array<Rule, 4> rules;
  Result result;

  constexpr Rule rule(DType dtype) const { return rules[static_cast<int>(kind(dtype))]; }

  /// Whether operands of `dtype` go to a kernel of this function as they are.
  constexpr bool computes(DType dtype) const { return rule(dtype) <= Rule::exact; }

  /// The dtype of the kernel that serves operands of `dtype`.
  constexpr DType kernel_dtype(DType dtype) const {
    if (rule(dtype) == Rule::exact) return dtype;
    return rule(dtype) == Rule::modular ? modular_dtype(dtype) : compute_dtype(dtype);
  }

  constexpr DType result_dtype(DType dtype) const {
    return result == Result::boolean ? bool_ : result == Result::real ? real_dtype(dtype) : dtype;
  }

  /// A comparison is exact for all integers, whatever they would promote to.
  constexpr bool is_comparison() const { return arity == 2 && result == Result::boolean && computes(int64); }
};

inline constexpr std::array functions{
#define USMARRAY_INFO(name, arity, boolean, integer, real, complex, result, doc) \
  FunctionInfo{#name, arity, {Rule::boolean, Rule::integer, Rule::real, Rule::complex}, Result::result},
    USMARRAY_ELEMENTWISE(USMARRAY_INFO)
#undef USMARRAY_INFO
};

constexpr const FunctionInfo& info(Function function) { return functions[static_cast<int>(function)]; }

}  // namespace usmarray::core
