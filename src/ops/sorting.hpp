#pragma once

#include "engine/operation.hpp"

namespace usmarray::ops {

using namespace engine;

struct Sorted {
  Array values;
  std::optional<Array> positions;
};

Sorted sort_along(const Operation& op, const Array& x, int axis, bool descending, bool with_positions);

}  // namespace usmarray::ops
