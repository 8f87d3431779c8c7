// Every number that was chosen by measuring. Changing one changes speed, and the rounding of float
// sums, but nothing else.
#pragma once

#include <cstdint>

namespace usmarray::plan {

/// The two share their functors, but each has its own schedules: its ways to cut work into groups.
enum class Architecture : std::uint8_t { cpu, gpu };

/// Axes that fit in a kernel's arguments. Further ones go through a table in device memory.
inline constexpr int inline_axes = 4;

/// Additions that one running total of a sum takes, since their rounding errors can all have the same sign.
inline constexpr int max_additions = 32;

namespace gpu {

inline constexpr int group_size = 256;
inline constexpr int lanes = 32;
/// The local memory of a group on the NVIDIA cards that have the least, of compute capability 7.5, and what
/// the group algorithms may take of it.
inline constexpr int local_bytes = 64 << 10;
inline constexpr int group_algorithm_bytes = 2 << 10;
/// The widest access of one work-item, in bytes.
inline constexpr int pack_bytes = 16;
/// Elements that a work-item of a strided kernel has in flight.
inline constexpr int batch = 4;
/// Work-items along a row when the operands disagree on the fastest axis: one 32-byte sector of floats.
inline constexpr int tile_lanes = 8;
/// The groups that each compute unit needs to hide the latency of memory.
inline constexpr int groups_per_unit = 8;

/// Bytes that a work-item of a reduction has in flight.
inline constexpr int reduce_batch_bytes = 64;
/// The elements that one work-item reduces: enough to pay for the group's tree, and at most those of
/// `max_additions` full batches.
inline constexpr int reduce_min_run = 64;
inline constexpr int reduce_max_run = 512;
/// A work-item takes several whole lines if they are no longer than this.
inline constexpr int reduce_short_line = 16;
/// Lines side by side in a group, when neighbours in memory belong to different lines.
inline constexpr int reduce_columns = 32;
/// A few waves of groups. More would each pay for a tree, and lengthen the next pass.
inline constexpr int reduce_groups_per_unit = 8;

inline constexpr int scan_batch = 8;
/// Elements for each work-item below which a line is not cut into chunks.
inline constexpr int scan_min_run = 64;
inline constexpr int scan_waves = 4;
/// From this size on, a scan of narrow integers is quicker in two passes than in one that holds wide totals.
inline constexpr int scan_reread_elements = 1 << 25;

/// Keys for each work-item. A tile of them and their positions fit 64 KiB of local memory.
template <class Key, bool WithPositions>
inline constexpr int radix_batch = sizeof(Key) == 8 ? 16
                                   : WithPositions  ? 20
                                                    : 24;
inline constexpr int counting_groups_per_unit = 4;
/// Earlier tiles whose counts a radix pass asks for at once.
inline constexpr int look_back_depth = 4;
/// Lines of up to so many tiles are sorted in bundles of so many lines, first tiles first.
inline constexpr int radix_few_tiles = 3;
inline constexpr int radix_bundle = 256;
inline constexpr int selection_digit_bits = 8;

/// Elements that a work-item puts into bins: in device memory, and at least in local memory.
inline constexpr int global_bin_run = 8;
inline constexpr int local_bin_run = 16;
inline constexpr int local_bin_groups_per_unit = 6;
/// From so many elements on, bins beyond local memory are summed by buckets, unless the copy of the elements
/// would take more than one such part of the device's memory.
inline constexpr int min_bucketed_elements = 1 << 20;
inline constexpr int bucket_memory_parts = 16;
/// The group that sorts a tile by bucket, and the elements for each of its work-items.
inline constexpr int bucketing_group_size = 512;
inline constexpr int bucketing_batch = 8;
/// The group that sums a bucket, the work-items that share a run of it, and the elements each has in flight.
inline constexpr int bucket_group_size = 768;
inline constexpr int bucket_lanes = 8;
inline constexpr int bucket_batch = 3;
inline constexpr int buckets_per_unit = 2;

/// Intermediate arrays up to this size are not cut into slabs.
inline constexpr std::int64_t slab_bytes = 256 << 20;

inline constexpr int matmul_depth = 8;

/// A scatter keeps a winner for each element of the indexed axis, unless it has more than this many for each
/// index. Then a hash table is cheaper to clear.
inline constexpr int scatter_elements_per_index = 8;
/// With this many indices for each element most claims lose, so they read the entry before any atomic.
inline constexpr int scatter_crowd = 16;

inline constexpr int interpreter_group_size = 128;
/// Bytes of one value that a work-item holds. Each step is decoded once for all of them.
inline constexpr int interpreter_batch_bytes = 64;
/// Bytes that could be moved in the time of a launch, and of one 32-bit step of the interpreter on one
/// element.
inline constexpr int launch_bytes = 8 << 20;
inline constexpr int step_bytes = 2;

}  // namespace gpu

namespace cpu {

/// A group is one sub-group, whose work-items are the lanes of the vector registers.
inline constexpr int lanes = 16;
/// Bytes of one operand that are staged at a time. Those of all operands fit the second-level cache.
inline constexpr int tile_bytes = 16 << 10;
/// The same for a dense row whose operands are cast. Those fit the first-level cache.
inline constexpr int casting_tile_bytes = 8 << 10;
inline constexpr int transposed_tile_width = 64;
/// Shorter rows are copied end to end, since their last vectors would be mostly waste.
inline constexpr int min_row_width = 48;
/// Elements that pay for handing a group to a thread.
inline constexpr std::int64_t group_elements = 1 << 15;
inline constexpr int groups_per_unit = 8;
/// The piece of a copy that a thread takes. glibc copies less than the second-level cache holds with a string
/// instruction, which on Zen 3 can be ten times slower.
inline constexpr std::int64_t copy_bytes = 2 << 20;

/// A result this large would only evict useful data, so it is written past the caches, in tiles small
/// enough that loads and stores still overlap.
inline constexpr std::int64_t streaming_bytes = 16 << 20;
inline constexpr int streaming_tile_bytes = 2 << 10;
/// A group ends by waiting for such writes, so there are only enough groups to balance the threads.
inline constexpr int streaming_groups_per_unit = 32;

/// Intermediate arrays up to this size are not cut into slabs.
inline constexpr std::int64_t slab_bytes = 2 << 20;

/// Rows that are combined pairwise before they join a running total, and the most rows in one total.
inline constexpr int reduce_batch = 8;
inline constexpr int reduce_max_rows = max_additions * reduce_batch;
/// Lines side by side are cut into about so many tasks, if those are still worth a thread.
inline constexpr int reduce_tasks = 32;
/// The tasks of a large reduction are handed out in about so many groups.
inline constexpr int reduce_groups = 256;
/// Places at which a folded line is read at once. One stream alone is up to a tenth faster on Zen 5, but gets
/// three quarters of the bandwidth on earlier EPYCs.
inline constexpr int reduce_streams = 4;
/// A long line is folded into rows as wide as the lanes, and cut into slices of this many elements.
/// Shorter lines are reduced side by side.
inline constexpr int reduce_folded_slice = 1 << 16;
inline constexpr int reduce_min_folded_line = 128;
/// The most lines that are reduced or scanned side by side.
inline constexpr int max_columns = 4096;
/// One thread searches a line of up to so many booleans. Of a longer line it tries that many, or the first of
/// `searched_parts` if that is more, before a reduction takes over.
inline constexpr int searched_booleans = 1 << 18;
inline constexpr int searched_parts = 64;

inline constexpr int scan_chunk = 1 << 14;
inline constexpr int scan_block = 16;
/// So many interleaved lines are still scanned one after another, a chunk at a time.
inline constexpr int scan_few_lines = 4;

/// Threads share a scatter by each reading all its indices, which pays once the target outgrows the caches.
inline constexpr std::int64_t scatter_shared_bytes = 8 << 20;

/// Keys whose digits a radix pass finds at a time.
inline constexpr int digit_block = 2048;
/// The lines that a sorting network takes: long enough to fill its vectors, and within the second-level
/// cache.
inline constexpr int min_network_line = 16;
inline constexpr int network_bytes = 128 << 10;

inline constexpr int selection_digit_bits = 12;
inline constexpr int selection_chunks_per_group = 32;
/// The sample that guides a selection: its largest size, and the least distance between its elements.
inline constexpr int max_sample = 4096;
inline constexpr int min_sample_step = 32;

/// A block of the product and one of the left factor, of this many rows each, fit the local memory together.
/// The more rows, the less often the right factor is packed.
inline constexpr int matmul_rows = 192;
inline constexpr int matmul_row_bytes = 512;

/// Bytes of one value in a tile. Those of a typical program fit the first-level cache together.
inline constexpr int interpreter_tile_bytes = 4 << 10;
/// On a queue whose launches cost next to nothing, smaller results are computed at once.
inline constexpr int min_deferred_elements = (1 << 16) + 1;
/// Bytes that could be moved in the time of a launch, and of one 32-bit step of the interpreter on one
/// element.
inline constexpr int launch_bytes = 256 << 10;
inline constexpr int step_bytes = 3;

}  // namespace cpu

/// A slice of a reduction is at least as large as this many of its states, so that they stay under 5% of the
/// input even if a second slice has one element. A scan keeps no state for its last chunk.
inline constexpr int min_slice_states = 48;
inline constexpr int min_chunk_states = min_slice_states / 2;

/// From so many small pieces on, a concatenation copies them in one launch. Larger ones fill a launch each.
inline constexpr int min_joined_pieces = 4;
inline constexpr int max_joined_elements = 1 << 18;
/// The axes that one pass of `roll` takes. Each doubles its blocks.
inline constexpr int max_rolled_axes = 3;

/// The longest line that one group sorts in local memory.
inline constexpr int max_local_sort = 2048;
/// Sorting is quicker than selecting for shorter lines, and for more ranks in each.
inline constexpr int min_selected_line = 1 << 13;
inline constexpr int max_selected_ranks = 6;
/// For many needles, `isin` makes a table if it has enough for each entry, or compares them with each member
/// of a small set.
inline constexpr int many_needles = 1 << 12;
inline constexpr int needles_per_entry = 4;
inline constexpr int max_compared_members = 16;

/// The depth of a matrix product is cut into slices only in multiples of this.
inline constexpr int min_matmul_slice = 512;
/// Products with at most this many elements are an elementwise product and a sum.
inline constexpr int min_tiled_matmul = 36;

// Fusion

/// Intermediate results that a program may keep at a time. They fill 64 KiB of a GPU's local memory.
inline constexpr int max_slots = 8;
/// Smaller results are computed at once, unless they have to wait for deferred work.
inline constexpr int min_deferred_elements = 1024;
/// Operations that are deferred at a time.
inline constexpr int max_deferred_operations = 256;
/// A longer list is evaluated whole, since noting parts of it anew at each flush would add up.
inline constexpr int max_postponing_operations = 64;
/// Elements that a program combines one after another: enough that few totals are written, and few enough
/// that rounding errors stay small. Between the two, each compute unit gets at least so many totals.
inline constexpr int min_iterations = 8;
inline constexpr int max_iterations = 32;
inline constexpr int totals_per_unit = 1 << 15;
/// A line that is contiguous in memory is folded whole up to this length, and else to no fewer elements.
inline constexpr int short_line = 4;
inline constexpr int min_fold_width = 8;
/// Neighbours in memory that are read in one iteration.
inline constexpr int fold_width = 1024;

}  // namespace usmarray::plan
