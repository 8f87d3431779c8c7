// Makes tables of a program and its operands, and launches the interpreter on them.
#include <cstring>

#include "kernels/avx512/avx512.hpp"
#include "kernels/cpu_tiles.hpp"
#include "kernels/interpreter/job.hpp"

namespace usmarray::kernels {

void interpret(runtime::Queue& queue, const Bytecode& code, const std::vector<View>& operands,
               plan::Nest nest, const plan::NestAxis& iterations) {
  const int word = code.wide ? 8 : 4;
  const plan::NestGrid grid = on_cpu(queue) ? plan::plan_cpu_nest(nest, cpu::interpreter_tile_bytes / word)
                                            : plan::plan_gpu_nest(nest, gpu::interpreter_batch_bytes / word);
  const auto outer = std::span{nest}.subspan(2);
  std::vector<plan::Divider> outer_extents;
  for (const plan::NestAxis& axis : outer) outer_extents.push_back(plan::Divider::by(axis.extent));
  std::vector<Access> accesses;
  accesses.reserve(operands.size());
  std::vector<int64_t> outer_strides;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    accesses.push_back({operands[i].data, nest[0].strides[i], nest[1].strides[i], iterations.strides[i]});
    for (const plan::NestAxis& axis : outer) outer_strides.push_back(axis.strides[i]);
  }

  std::vector<std::byte> bytes;
  bytes.reserve(sizeof(InlineTables));
  const auto append = [&]<class Row>(const std::vector<Row>& rows) {
    const std::size_t place = plan::round_up(std::ssize(bytes), alignof(Row));
    bytes.resize(place + rows.size() * sizeof(Row));
    std::ranges::copy(std::as_bytes(std::span{rows}), bytes.data() + place);
    return static_cast<int>(place);
  };
  const std::array places{append(code.steps), append(accesses), append(outer_extents), append(outer_strides)};
  // Beyond one wave of groups, a GPU's copies would take longer than the upload.
  const bool is_small = grid.tiles <= int64_t{queue.hardware().compute_units} * gpu::groups_per_unit;
  const bool is_inline = bytes.size() <= sizeof(InlineTables) && (on_cpu(queue) || is_small);
  InlineTables tables{};
  if (is_inline) std::memcpy(&tables, bytes.data(), bytes.size());
  const runtime::Block block = !is_inline      ? upload_table(queue, bytes)
                               : on_cpu(queue) ? runtime::Block{}
                                               : queue.allocate(grid.tiles * int64_t{sizeof tables});
  const InterpreterJob job{block.data(),
                           is_inline,
                           places[1],
                           places[2],
                           places[3],
                           static_cast<int>(outer.size()),
                           static_cast<int>(code.steps.size()),
                           code.loop_begin,
                           code.loop_end,
                           static_cast<int>(iterations.extent),
                           grid};

  const Interpreter& interpreter = queue.hardware().has_avx512
                                       ? (code.wide ? avx512::wide_interpreter : avx512::narrow_interpreter)
                                       : (code.wide ? wide_interpreter : narrow_interpreter);
  if (!on_cpu(queue)) return interpreter.on_gpu(queue, job, tables, code.slots);
  const int64_t per_tile = grid.width * std::min<int64_t>(grid.height, grid.y_extent);
  // Non-temporal stores gain nothing if the result is also an input, and so in the cache.
  const bool is_in_place = std::ranges::any_of(code.steps, [&](const Step& step) {
    return instructions[step.opcode].action == Action::store &&
           std::ranges::count(operands, operands[step.operand].data, &View::data) > 1;
  });
  const bool streaming = !is_in_place && grid.tiles * per_tile * word >= cpu::streaming_bytes;
  const int64_t per_group = cpu_group_elements(queue, grid.tiles * per_tile, streaming);
  interpreter.on_cpu(queue, job, tables, ceil_div(per_group, per_tile * iterations.extent), streaming);
}

}  // namespace usmarray::kernels
