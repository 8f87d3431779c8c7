// The interpreter's share of the numbers in tuning.hpp.
#pragma once

#include "plan/tuning.hpp"

namespace usmarray::plan {

/// Intermediate results that a program may keep at a time. They fill 64 KiB of a GPU's local memory.
inline constexpr int max_slots = 8;
/// Operations in one program.
inline constexpr int max_fused_operations = 256;
/// Elements that a program combines one after another: enough that few totals are written, and few enough
/// that rounding errors stay small. Between the two, each compute unit gets at least so many totals.
inline constexpr int min_turns = 8;
inline constexpr int max_turns = 32;
inline constexpr int totals_per_unit = 1 << 15;
/// A line that is contiguous in memory is folded whole up to this length, and else to no fewer elements.
inline constexpr int short_line = 4;
inline constexpr int min_fold_width = 8;
/// Neighbours in memory that are read in one turn.
inline constexpr int fold_width = 1024;

namespace gpu {

inline constexpr int interpreter_group_size = 128;
/// Bytes of one value that a work-item holds. Each step is decoded once for all of them.
inline constexpr int interpreter_batch_bytes = 64;

}  // namespace gpu

namespace cpu {

/// Bytes of one value in a tile. Those of a typical program fit the first-level cache together.
inline constexpr int interpreter_tile_bytes = 4 << 10;

}  // namespace cpu
}  // namespace usmarray::plan
