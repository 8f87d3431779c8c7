// Where an operation meets the queue.
#pragma once

#include <limits>

#include "core/function_ref.hpp"
#include "engine/operation.hpp"
#include "plan/loop.hpp"

namespace usmarray::engine {

/// The dispatch point: everything that touches the elements of arrays is queued from inside `work`. Null
/// entries are skipped. The work is taken to be a pass over so many `elements`, by default those of the
/// largest array.
void run(const Operation& op, std::span<const Array* const> written, std::span<const Array* const> read,
         core::FunctionRef<void(runtime::Queue&)> work, std::optional<int64_t> elements = {});

inline void run(const Operation& op, std::initializer_list<const Array*> written,
                std::initializer_list<const Array*> read, core::FunctionRef<void(runtime::Queue&)> work,
                std::optional<int64_t> elements = {}) {
  run(op, std::span{written}, std::span{read}, work, elements);
}

/// `run` for other people's work, which may write any of the arrays and by default counts as long.
void run_foreign(const Operation& op, const std::vector<Array>& touched,
                 core::FunctionRef<void(runtime::Queue&)> work,
                 int64_t elements = std::numeric_limits<int64_t>::max());

/// The queue of `device`, once it has all the work that this thread has asked for.
runtime::Queue& current_queue(const Device& device);

}  // namespace usmarray::engine
