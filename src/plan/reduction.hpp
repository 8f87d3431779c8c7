// How one pass of a reduction or a scan is cut into groups.
//
// A line is all the elements that make one result. A pass reduces each slice of each line; if there is
// more than one slice, the next pass reduces the slices' states. A state is as large as `state_elements` of
// the input.
#pragma once

#include "plan/arithmetic.hpp"
#include "plan/loop.hpp"
#include "plan/tuning.hpp"

namespace usmarray::plan {

/// The operands of the two loops. `position` is an element's index in its line, in C order.
namespace reduction {
inline constexpr int input = 0;
inline constexpr int output = 1;    // moves along the kept axes
inline constexpr int position = 2;  // moves along the reduced axes
}  // namespace reduction

/// Whether neighbours in memory belong to the same line. Both loops are simplified.
bool runs_along_lines(const Loop& kept, const Loop& reduced);

/// A group is 2^line_bits lines side by side, with 2^depth_bits work-items sharing each.
struct GpuReduceGrid {
  std::int64_t lines;
  std::int64_t length;
  std::int64_t slices;
  std::int64_t slice_length;
  Divider groups_per_slice;
  int line_bits;
  int depth_bits;
  bool along;  ///< whether consecutive work-items share a line
  bool short_lines =
      false;  ///< instead, both loops are one axis and each work-item has gpu::batch whole lines
};

/// A work-item combines `batch` elements pairwise before they join its running total.
GpuReduceGrid plan_gpu_reduction(const Loop& kept, const Loop& reduced, int compute_units, int state_elements,
                                 int batch = gpu::reduce_max_run / max_additions);

/// 2^team_bits work-items scan each chunk of a line.
struct GpuScanGrid {
  int team_bits;
  std::int64_t chunk_length;
};

GpuScanGrid plan_gpu_scan(std::int64_t lines, std::int64_t length, bool along, int compute_units,
                          int state_elements);

/// A task reduces one slice of rows, column by column. The columns are either neighbouring lines, or,
/// if `folded`, cpu::lanes consecutive elements of each of its lines.
struct CpuReduceGrid {
  bool folded;
  Axis columns;  ///< the kept axis whose lines lie side by side
  int width;     ///< lines in a task
  Axis run;      ///< the fastest reduced axis
  std::int64_t length;
  std::int64_t slices;
  std::int64_t slice_length;
  std::int64_t tasks_per_slice;
  std::int64_t tasks_per_group;
};

/// Moves the axes that the grid names to the front of their loops. `capacity` elements can be staged at
/// once; `is_staged` says that all of the input has to be.
CpuReduceGrid plan_cpu_reduction(Loop& kept, Loop& reduced, int itemsize, int capacity, bool is_staged,
                                 int state_elements);

}  // namespace usmarray::plan
