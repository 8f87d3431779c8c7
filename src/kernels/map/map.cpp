// Chooses among the elementwise kernels.
#include "kernels/avx512/avx512.hpp"
#include "kernels/map/instances.hpp"

namespace usmarray::kernels {
namespace {

bool is_dense(const MapKernel& kernel, const plan::Loop& loop, const MapOperands& operands, int pack_width) {
  if (loop.size() > 1) return false;
  for (int i = 0; i < kernel.operands; ++i) {
    const auto [data, dtype] = operands[i].view;
    const bool contiguous = loop.empty() || loop[0].strides[i] == itemsize(dtype);
    const bool aligned = reinterpret_cast<std::intptr_t>(data) % (pack_width * itemsize(dtype)) == 0;
    const bool is_readable =
        core::same_bits(dtype, kernel.dtypes[i]) || (is_half(dtype) && kernel.dtypes[i] == float32);
    if (data && !(contiguous && aligned && is_readable)) return false;
  }
  return true;
}

bool is_in_place(const MapKernel& kernel, const MapOperands& operands) {
  for (int output = 0; output < kernel.outputs; ++output) {
    for (int input = kernel.outputs; input < kernel.operands; ++input) {
      if (operands[input].view.data == operands[output].view.data) return true;
    }
  }
  return false;
}

/// The first input that is one dense run, or 0. Reading ahead in more than one only gets in the way.
std::int8_t leading_input(const MapKernel& kernel, const plan::Loop& loop, const MapOperands& operands) {
  for (int input = kernel.outputs; input < kernel.operands; ++input) {
    int64_t stride = itemsize(operands[input].view.dtype);
    const auto continues = [&](const plan::Axis& axis) {
      return axis.strides[input] == std::exchange(stride, stride * axis.extent);
    };
    if (std::ranges::all_of(loop, continues)) return static_cast<std::int8_t>(input);
  }
  return 0;
}

}  // namespace

const MapKernel& function_kernel(const runtime::Hardware& hardware, core::Function function, DType first,
                                 DType second) {
  if (const MapKernel* wider = hardware.has_avx512 ? avx512::function_kernel(function, first) : nullptr)
    return *wider;
#define USMARRAY_ADDRESS(name, ...) &name##_kernels,
  static constexpr std::array table{USMARRAY_FUNCTIONS(USMARRAY_ADDRESS)};
#undef USMARRAY_ADDRESS
  const FunctionKernels& kernels = *table[static_cast<int>(function)];
  if (first == second) return *kernels.by_dtype[static_cast<int>(first)];
  return first == int64 ? *kernels.signed_with_unsigned : *kernels.unsigned_with_signed;
}

void map(runtime::Queue& queue, const MapKernel& kernel, plan::Loop loop, MapOperands operands) {
  int widest = 1;
  int widest_stored = 1;
  bool casts = false;
  for (int i = 0; i < kernel.operands; ++i) {
    widest = std::max(widest, itemsize(kernel.dtypes[i]));
    auto& [view, constant] = operands[i];
    if (view.data) widest_stored = std::max(widest_stored, itemsize(view.dtype));
    casts |= view.data && !core::same_bits(view.dtype, kernel.dtypes[i]);
    if (!view.data && view.dtype != kernel.dtypes[i])
      constant = core::cast(constant, view.dtype, kernel.dtypes[i]);
  }
  const int64_t count = plan::size(loop);

  if (on_cpu(queue)) {
    const bool in_place = is_in_place(kernel, operands);
    // Non-temporal stores spare reading the output into the cache, which a write in place has done already.
    const bool is_large = count * itemsize(operands[0].view.dtype) >= cpu::streaming_bytes;
    const bool streaming = is_large && !in_place;
    const bool prefetches = is_large && plan::transposed_axis(loop);
    // Kernels of bytes, and those that cast, lose by it.
    const bool reads_ahead = streaming && !prefetches && !casts && widest > 1 &&
                             loop[0].extent * widest >= cpu::streaming_tile_bytes;
    const std::int8_t leader = reads_ahead ? leading_input(kernel, loop, operands) : std::int8_t{0};
    const int run_bytes = streaming ? cpu::streaming_tile_bytes
                          : casts   ? cpu::casting_tile_bytes
                                    : cpu::tile_bytes;
    const plan::TilePlan plan =
        plan::plan_tiles(std::move(loop), cpu::tile_bytes / widest, run_bytes / widest,
                         cpu_group_elements(queue, count, streaming));
    const LoopIndexer indexer{queue, plan.tiles};
    kernel.tiles(queue, plan.groups,
                 {operands, {plan.grid, indexer}, streaming, in_place, prefetches, leader});
    return;
  }
  const auto runs_dense = [&](Launcher<DenseJob> dense, int element_bytes) {
    const int width = gpu::pack_bytes / element_bytes;
    if (!dense || widest_stored > element_bytes || !is_dense(kernel, loop, operands, width)) return false;
    dense(queue, ceil_div(count, width * gpu::group_size), {operands, count});
    return true;
  };
  if (runs_dense(kernel.dense_halves, itemsize(float16)) || runs_dense(kernel.dense, widest)) return;
  const plan::RowPlan plan = plan::plan_rows(std::move(loop));
  const LoopIndexer indexer{queue, plan.rows};
  kernel.rows(queue, plan.groups, {operands, {plan.grid, indexer}});
}

// A CPU's vectors have as many elements whatever their size, so long rows of narrow ones move as words.
void copy(runtime::Queue& queue, plan::Loop loop, MapOperands operands) {
  constexpr int word = sizeof(std::uint32_t);
  View& to = operands[0].view;
  View& from = operands[1].view;
  DType carrier = core::carrier_dtype(to.dtype);
  if (on_cpu(queue) && itemsize(carrier) < word && !loop.empty() &&
      loop[0].extent >= word * cpu::min_row_width) {
    const auto addresses =
        reinterpret_cast<std::intptr_t>(to.data) | reinterpret_cast<std::intptr_t>(from.data);
    carrier = core::unsigned_dtype(plan::widen_rows(loop, itemsize(carrier), word | addresses));
  }
  to.dtype = from.dtype = carrier;
  map(queue, cast_kernel(carrier, carrier), std::move(loop), operands);
}

}  // namespace usmarray::kernels
