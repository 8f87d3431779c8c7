// The interpreter's instruction set, which follows from the elementwise table.
//
// Functions are computed in bool and in types of 32 or 64 bits. Smaller types are only loaded, stored and
// cast, so a program widens them before each function and narrows the result, as the eager kernels do.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/functions.hpp"

namespace usmarray::kernels {

enum class Action : std::uint8_t { load, store, select, cast, function };

struct Instruction {
  Action action;
  DType from;  ///< of the operands, apart from the condition of a select
  DType to;
  core::Function function{};

  constexpr bool is_wide() const { return itemsize(from) == 8 || itemsize(to) == 8; }
  constexpr int arity() const {
    if (action == Action::function) return core::info(function).arity;
    return action == Action::load ? 0 : action == Action::select ? 3 : 1;
  }
  bool operator==(const Instruction&) const = default;
};

/// The dtype in which an element of `dtype` takes part in arithmetic.
constexpr DType widened(DType dtype) {
  return itemsize(dtype) >= 4 ? dtype : is_half(dtype) ? float32 : int32;
}

constexpr Instruction function_instruction(core::Function function, DType dtype) {
  const DType compute = core::info(function).kernel_dtype(dtype);
  return {Action::function, compute, core::info(function).result_dtype(compute), function};
}

template <class F>
constexpr void for_each_instruction(F emit) {
  constexpr std::array numbers{float32, int32, uint32, float64, int64, uint64};
  for (const DType bits : {uint32, uint8, uint16, uint64}) {
    for (const Action action : {Action::load, Action::store, Action::cast}) emit({action, bits, bits});
  }
  for (const DType bits : {bool_, uint32, uint64}) emit({Action::select, bits, bits});

  for (const DType small : {bool_, int8, int16, uint8, uint16, float16, bfloat16})
    emit({Action::cast, small, widened(small)});
  for (const DType small : {uint8, uint16}) emit({Action::cast, uint32, small});
  for (const DType from : numbers) {
    for (const DType to : {uint32, uint64, float32, float64}) {
      if (!core::same_bits(from, to)) emit({Action::cast, from, to});
    }
    if (kind(from) != Kind::real) continue;
    for (const DType to : {int64, float16, bfloat16}) emit({Action::cast, from, to});
  }

  for (std::size_t row = 0; row < core::functions.size(); ++row) {
    const auto emit_if_it_has_a_kernel = [&, info = core::functions[row]](DType dtype) {
      if (info.fusion != core::Fusion::never && info.computes(dtype) && info.kernel_dtype(dtype) == dtype)
        emit(function_instruction(static_cast<core::Function>(row), dtype));
    };
    emit_if_it_has_a_kernel(bool_);
    std::ranges::for_each(numbers, emit_if_it_has_a_kernel);
  }
}

/// Opcodes below this number serve words of `Bytes`. Those for 4 include nothing in double precision.
template <int Bytes>
inline constexpr int opcode_count = [] {
  int count = 0;
  for_each_instruction([&](Instruction each) { count += Bytes == 8 || !each.is_wide(); });
  return count;
}();

/// By opcode.
inline constexpr auto instructions = [] {
  std::array<Instruction, opcode_count<8>> table{};
  int narrow = 0;
  int wide = opcode_count<4>;
  for_each_instruction([&](Instruction each) { table[each.is_wide() ? wide++ : narrow++] = each; });
  return table;
}();

using Opcode = std::uint16_t;

constexpr Opcode opcode_of(const Instruction& instruction) {
  const auto opcode =
      static_cast<Opcode>(std::ranges::find(instructions, instruction) - instructions.begin());
  if (opcode == instructions.size()) throw std::logic_error{"usmarray: no such instruction"};
  return opcode;
}

}  // namespace usmarray::kernels
