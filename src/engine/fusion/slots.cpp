// Register allocation for the interpreter.
#include "engine/fusion/assembler.hpp"

namespace usmarray::fusion {
namespace {

using kernels::Source;

/// Whether step `at` finds its operand number `position` without a slot.
bool is_previous(const std::vector<Draft>& drafts, int at, int position) {
  if (position == 2 || (drafts[at].accumulates && position == 1)) return false;
  const Draft& before = drafts[at - 1];
  const bool stored = kernels::instructions[before.opcode].action == kernels::Action::store;
  return drafts[at].terms[position] == (stored ? before.terms[0] : at - 1);
}

}  // namespace

std::optional<kernels::Bytecode> allocate_slots(const std::vector<Draft>& drafts) {
  const int count = static_cast<int>(drafts.size());
  std::vector<int> last_use(count, no_term);  // of a term's slot
  for (int at = 0; at < count; ++at) {
    for (int position = 0; const Term term : drafts[at].terms) {
      if (term >= 0 && !is_previous(drafts, at, position)) last_use[term] = at;
      ++position;
    }
  }

  kernels::Bytecode code{};
  std::array<int, plan::max_slots> taken_until{};
  for (int at = 0; at < count; ++at) {
    const Draft& draft = drafts[at];
    kernels::Step step{
        draft.opcode, static_cast<std::uint16_t>(draft.operand), Source::previous, {}, draft.constant};
    for (int position = 0; const Term term : draft.terms) {
      step.sources[position] = term == no_term                     ? Source::nowhere
                               : term == constant_term             ? Source::immediate
                               : is_previous(drafts, at, position) ? Source::previous
                                                                   : code.steps[term].target;
      ++position;
    }
    if (draft.accumulates) {
      step.target = step.sources[1];
    } else if (last_use[at] != no_term) {
      const auto free = std::ranges::find_if(taken_until, [&](int until) { return until <= at; });
      if (free == taken_until.end()) return std::nullopt;
      *free = last_use[at];
      step.target = static_cast<Source>(free - taken_until.begin());
      code.slots = std::max(code.slots, step.target + 1);
    }
    code.wide |= kernels::instructions[draft.opcode].is_wide();
    code.steps.push_back(step);
  }
  return code;
}

}  // namespace usmarray::fusion
