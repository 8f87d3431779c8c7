#include "plan/reduction.hpp"

#include <algorithm>
#include <cstdlib>

namespace usmarray::plan {
namespace {

using reduction::input;

int floor_log2(std::int64_t n) { return ceil_log2(std::max<std::int64_t>(n, 1) + 1) - 1; }

/// A loop gets at least one axis, and starts with its longest if its first is too short to fill the lanes.
Axis lead_with_long_axis(Loop& loop) {
  if (loop.empty()) loop.emplace_back();
  if (loop[0].extent < cpu::lanes) {
    const auto longest = loop.begin() + static_cast<std::ptrdiff_t>(longest_axis(loop));
    std::rotate(loop.begin(), longest, longest + 1);
  }
  return loop[0];
}

}  // namespace

bool runs_along_lines(const Loop& kept, const Loop& reduced) {
  if (kept.empty() || reduced.empty()) return kept.empty();
  const std::int64_t across = std::abs(kept[0].strides[input]);
  return across == 0 || std::abs(reduced[0].strides[input]) < across;
}

GpuReduceGrid plan_gpu_reduction(const Loop& kept, const Loop& reduced, int compute_units, int state_elements,
                                 int batch) {
  constexpr int group_bits = ceil_log2(gpu::group_size);
  const std::int64_t lines = size(kept);
  const std::int64_t length = size(reduced);
  const bool along = runs_along_lines(kept, reduced);

  if (length <= gpu::reduce_short_line && kept.size() <= 1 && reduced.size() <= 1) {
    constexpr int bits = group_bits + ceil_log2(gpu::batch);
    return {lines, length, 1, length, Divider::by(ceil_div(lines, 1 << bits)), bits, 0, along, true};
  }

  // Give a line as many work-items as can each have a full run, as long as accesses stay coalesced.
  int depth_bits = floor_log2(length / gpu::reduce_min_run);
  if (along) {
    // Few lines would be cut into slices, and half a run costs less than a second pass.
    if (lines << depth_bits < std::int64_t{compute_units} * gpu::reduce_groups_per_unit * gpu::group_size)
      depth_bits = ceil_log2(ceil_div(length, gpu::reduce_min_run));
    depth_bits = std::max(depth_bits, std::min(floor_log2(length / gpu::batch), ceil_log2(gpu::tile_lanes)));
  } else {
    depth_bits = std::min(depth_bits, group_bits - ceil_log2(gpu::reduce_columns));
  }
  // With fewer lines than a group has room for, the idle work-items share those lines too.
  depth_bits = std::min(std::max(depth_bits, group_bits - ceil_log2(lines)), group_bits);
  const int line_bits = group_bits - depth_bits;

  const std::int64_t groups_per_slice = ceil_div(lines, 1 << line_bits);
  const std::int64_t wanted_slices = ceil_div(compute_units * gpu::reduce_groups_per_unit, groups_per_slice);
  const std::int64_t wanted_run =
      std::min<std::int64_t>(ceil_div(length, wanted_slices << depth_bits), max_additions * batch);
  const std::int64_t least_run = ceil_div(min_slice_states * state_elements, 1 << depth_bits);
  const std::int64_t run = std::clamp<std::int64_t>(
      round_up(std::max(wanted_run, least_run), gpu::reduce_min_run), 1, gpu::reduce_max_run);
  const std::int64_t slice_length = run << depth_bits;
  return {lines,
          length,
          ceil_div(length, slice_length),
          slice_length,
          Divider::by(groups_per_slice),
          line_bits,
          depth_bits,
          along};
}

GpuScanGrid plan_gpu_scan(std::int64_t lines, std::int64_t length, bool along, int compute_units,
                          int state_elements) {
  const int team_bits = along ? ceil_log2(std::min<std::int64_t>(ceil_div(length, 4), gpu::lanes)) : 0;
  const std::int64_t resident = std::int64_t{compute_units} * gpu::groups_per_unit * gpu::group_size;
  const std::int64_t wanted_chunks = ceil_div(gpu::scan_waves * resident, lines << team_bits);
  const std::int64_t run =
      std::max(std::min<std::int64_t>(ceil_div(length, wanted_chunks << team_bits), gpu::reduce_max_run),
               ceil_div(min_chunk_states * state_elements, 1 << team_bits));
  return {team_bits, round_up(run, gpu::scan_min_run) << team_bits};
}

CpuReduceGrid plan_cpu_reduction(Loop& kept, Loop& reduced, int itemsize, int capacity, bool is_staged,
                                 int state_elements) {
  const bool along = runs_along_lines(kept, reduced);
  const bool few_columns = kept.empty() || kept[0].extent < cpu::lanes;
  const Axis columns = lead_with_long_axis(kept);
  const Axis run = lead_with_long_axis(reduced);
  // Side by side, a single line would have only one lane.
  const int shortest_folded = columns.extent == 1 ? cpu::lanes : cpu::reduce_min_folded_line;
  const bool folded = run.extent >= shortest_folded && (along || few_columns);

  // Wide rows are read in place. Rows that are copied must be narrow enough for a batch to fit the buffer.
  const bool in_place = !is_staged && columns.strides[input] == itemsize;
  std::int64_t width = std::min(in_place ? capacity : capacity / cpu::reduce_batch, cpu::max_columns);
  // A few lines that interleave without a gap are folded together.
  const bool interleaved = few_columns && run.strides[input] == columns.extent * columns.strides[input] &&
                           columns.extent < cpu::lanes && run.strides[reduction::position] == 0;
  width = folded && !interleaved ? 1 : std::min(width, columns.extent);
  if (in_place && width > 8 * cpu::lanes) width -= width % cpu::lanes;

  const std::int64_t length = size(reduced);
  // Shorter slices make tasks for more threads. The number of threads plays no part, or sums would depend on
  // it.
  const std::int64_t share = std::max(size(kept) * length / cpu::reduce_tasks, 2 * cpu::group_elements);
  const std::int64_t rows = std::max<std::int64_t>(
      std::min<std::int64_t>(round_up(ceil_div(share, width), cpu::reduce_batch), cpu::reduce_max_rows),
      min_slice_states * state_elements);
  // Even a short run adds to the totals a few times, and the additions in a slice are limited.
  const std::int64_t folded_length = std::min<std::int64_t>(
      width == 1 ? cpu::reduce_folded_slice : cpu::reduce_max_rows * cpu::lanes, max_additions * run.extent);
  const std::int64_t slice_length = folded ? folded_length : rows;
  const std::int64_t tasks_per_slice = size(kept) / columns.extent * ceil_div(columns.extent, width);
  const std::int64_t per_group = std::max(cpu::group_elements, size(kept) * length / cpu::reduce_groups);
  const std::int64_t tasks_per_group = ceil_div(per_group, width * std::min(length, slice_length));
  return {folded,       columns,         static_cast<int>(width), run, length, ceil_div(length, slice_length),
          slice_length, tasks_per_slice, tasks_per_group};
}

}  // namespace usmarray::plan
