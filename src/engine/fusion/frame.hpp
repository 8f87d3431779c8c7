// The arrays and numbers that a graph's values stand for.
#pragma once

#include <string>

#include "engine/fusion/graph.hpp"

namespace usmarray::fusion {

/// An array apart from its memory.
struct ArraySpec {
  std::string function;  ///< that computes it
  Device device;
  UsmType usm_type;
  DType dtype;
  Layout layout;
  int buffer;

  Operation operation() const {
    return Operation::placed(function, {.device = device, .usm_type = usm_type});
  }
};

struct Frame {
  struct Memory {
    std::shared_ptr<runtime::Storage> storage;  ///< null if nobody holds it, and after its last use
    int64_t bytes;
  };

  std::vector<std::variant<Scalar, ArraySpec>> values;
  std::vector<Memory> buffers;

  const ArraySpec& spec(ValueId value) const { return std::get<ArraySpec>(values[value]); }

  Array array(ValueId value) {
    const ArraySpec& like = spec(value);
    auto& [storage, bytes] = buffers[like.buffer];
    if (!storage)
      storage = std::make_shared<runtime::Storage>(like.device.impl(), like.usm_type, bytes, true);
    return engine::make_array({storage, like.device, like.dtype, like.layout});
  }

  std::vector<Operand> operands(const Node& node) {
    std::vector<Operand> result;
    result.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) {
      const Scalar* scalar = std::get_if<Scalar>(&values[input]);
      result.push_back(scalar ? Operand{*scalar} : array(input));
    }
    return result;
  }
};

}  // namespace usmarray::fusion
