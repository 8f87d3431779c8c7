// From an opcode to the arithmetic of the eager kernels.
#pragma once

#include "kernels/functors/comparison.hpp"
#include "kernels/functors/exponential.hpp"
#include "kernels/functors/logic.hpp"
#include "kernels/functors/rounding.hpp"
#include "kernels/functors/trigonometric.hpp"
#include "kernels/interpreter/instructions.hpp"
#include "kernels/kernel.hpp"

namespace usmarray::kernels {

template <core::Function>
struct FunctorOf;

#define USMARRAY_FUNCTOR_OF(name, ...) \
  template <>                          \
  struct FunctorOf<core::Function::name> : std::type_identity<functors::name> {};
USMARRAY_FUNCTIONS(USMARRAY_FUNCTOR_OF)
#undef USMARRAY_FUNCTOR_OF

template <int Code>
struct Semantics {
  static constexpr Instruction instruction = instructions[Code];
  static constexpr Action action = instruction.action;
  static constexpr int arity = instruction.arity();
  using From = Type<instruction.from>;
  using To = Type<instruction.to>;

  /// Of a cast or a function. One that is unary ignores `b`.
  [[gnu::flatten]] USMARRAY_INLINE static To compute(From a, [[maybe_unused]] From b) {
    if constexpr (action == Action::cast) {
      return convert<To>(a);
    } else if constexpr (arity == 1) {
      return typename FunctorOf<instruction.function>::type{}(a);
    } else {
      return typename FunctorOf<instruction.function>::type{}(a, b);
    }
  }
};

/// Calls `f(Semantics<opcode>{})`, for an opcode that words of this type serve. The compiler makes one jump
/// of it.
template <class Word, class F>
USMARRAY_INLINE inline void with_semantics(int opcode, F f) {
  [&]<int... Codes>(std::integer_sequence<int, Codes...>) USMARRAY_INLINE {
    if (!((opcode == Codes && (f(Semantics<Codes>{}), true)) || ...)) __builtin_unreachable();
  }(std::make_integer_sequence<int, opcode_count<sizeof(Word)>>{});
}

}  // namespace usmarray::kernels
