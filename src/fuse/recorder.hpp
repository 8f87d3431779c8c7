// Builds the graph of a function while it runs on placeholders.
//
// Nodes that fuse are only noted. A call is also made, on real arrays, since nothing else tells the shape of
// `x[mask]`; so the nodes before it are computed when it needs them.
#pragma once

#include <map>

#include "fuse/graph.hpp"

namespace usmarray::fusion {

class Recorder final : public ops::Tracer {
 public:
  Array argument(const Array& x);
  Scalar parameter(const Scalar& value);
  Graph finish(const std::vector<Array>& results);

  Array map(const Operation& op, const Formula& formula, std::span<const Operand> operands) override;
  Array reduce(const Operation& op, const AxesAggregate& aggregate, const Array& x) override;
  std::vector<Array> call(std::string_view name, Call call, std::span<const Operand> operands) override;
  void assign(const Operation& op, const Array& out, const Operand& value) override;
  void note_shape_read() override { graph_.reads_shapes = true; }

 private:
  using Handle = std::weak_ptr<const ops::ArrayState>;

  struct Binding {
    Handle array;  ///< expired once the function has let go of it
    ValueId value;
  };

  ValueId add(Value value, std::optional<Operand> known = {});
  Array placeholder(ValueId value, bool writeable = true);
  Array add(Node node, ArrayType result);
  ValueId value_of(const Operand& operand);
  std::vector<ValueId> values_of(std::span<const Operand> operands);
  ValueId capture(const Array& x);
  const Value& base_of(const Array& x);
  void check_owned(std::string_view name, const Array& x);
  void catch_up(bool compute);

  Graph graph_;
  Frame known_;
  NodeId first_pending_ = 0;
  std::map<const ops::ArrayState*, Binding> placeholders_;
  std::map<const ops::ArrayState*, std::pair<Array, ValueId>> captured_;
  std::map<std::tuple<std::size_t, std::array<std::uint64_t, 2>, std::optional<DType>>, ValueId> scalars_;
};

}  // namespace usmarray::fusion
