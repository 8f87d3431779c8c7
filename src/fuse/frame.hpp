// The arrays and numbers that a graph's values stand for.
#pragma once

#include <string>

#include "fuse/graph.hpp"

namespace usmarray::fusion {

/// How eager code would have made an array.
struct Blueprint {
  std::string function;
  Device device;
  UsmType usm_type;
  DType dtype;
  Layout layout;

  Operation operation() const {
    return Operation::placed(function, {.device = device, .usm_type = usm_type});
  }
};

/// Both lists are by ValueId.
struct Frame {
  std::vector<std::optional<Blueprint>> blueprints;
  /// At first the scalars, the inputs and the arrays to store to. Each is dropped after its last use.
  std::vector<std::optional<Operand>> operands;

  const Array& array(ValueId value) const { return *operands[value]->array(); }

  /// The array for a node's result: the one to store to, or else a temporary.
  const Array& destination(ValueId value) {
    if (!operands[value]) {
      const Blueprint& like = *blueprints[value];
      const AxisList order = core::memory_order(Order::K, like.layout.ndim(), std::array{&like.layout});
      operands[value] = like.operation().allocate(like.layout.shape, like.dtype, order);
    }
    return array(value);
  }
};

}  // namespace usmarray::fusion
