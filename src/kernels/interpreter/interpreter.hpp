// The interpreter: one precompiled kernel that runs a program of elementwise steps in a single pass.
#pragma once

#include <vector>

#include "kernels/interpreter/instructions.hpp"
#include "kernels/view.hpp"
#include "plan/nest.hpp"
#include "plan/tuning.hpp"
#include "runtime/queue.hpp"

namespace usmarray::kernels {

/// Where a step finds an operand. The numbers below `previous` are slots.
enum Source : std::uint8_t {
  previous = plan::max_slots,  ///< what the last step computed, loaded or stored
  immediate,
  nowhere,
};

struct alignas(16) Step {
  Opcode opcode;
  std::uint16_t operand;  ///< the memory of a load or a store
  Source target;          ///< a slot that keeps the result, or `previous`
  /// A select takes the first where the third, which is a slot, is true.
  std::array<Source, 3> sources;
  std::uint64_t constant;  ///< the `immediate`, repeated to fill the bits
};

/// The steps from `loop_begin` up to `loop_end` repeat for each iteration, which is how a program reduces.
struct Bytecode {
  std::vector<Step> steps;
  int loop_begin;
  int loop_end;
  int slots;
  bool wide;  ///< whether any step has 64-bit values, so that it needs a device with fp64
};

/// Runs `code` on each element of `nest`. Each of the `iterations` moves the operands by their stride.
void interpret(runtime::Queue& queue, const Bytecode& code, const std::vector<View>& operands,
               plan::Nest nest, const plan::NestAxis& iterations);

}  // namespace usmarray::kernels
