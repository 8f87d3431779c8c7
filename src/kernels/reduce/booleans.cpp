#include "kernels/reduce/booleans.hpp"

#include "kernels/compress.hpp"
#include "kernels/indexer.hpp"

namespace usmarray::kernels {
namespace {

constexpr int width = 32;

struct SearchBooleans : ScalarCpuKernel {
  BooleanSearch search;
  Indexer lines;
  int64_t count;
  int64_t lines_per_group;
  bool* is_undecided;  ///< unless it is null, set if a line has no wanted element

  /// Returns -1 if there is none. The last vector overlaps the one before.
  USMARRAY_INLINE int64_t find(const std::byte* line, const std::byte* mask) const {
    const auto hits = [&, flips = search.wanted ? ~0U : 0](int64_t i) USMARRAY_INLINE {
      const auto is_false = [&](const std::byte* bytes) USMARRAY_INLINE {
        return patches::load_vector<std::int8_t, width>(bytes + i) == 0;
      };
      return bits_of<width>(is_false(line) | is_false(mask)) ^ flips;
    };
    const int64_t last = search.length - width;
    int64_t i = 0;
#pragma unroll 4
    while (i < last && hits(i) == 0) i += width;
    i = std::min(i, last);
    return hits(i) == 0 ? -1 : i + sycl::ctz(hits(i));
  }

  void operator()(const WorkItem& item) const {
    using namespace plan::reduction;
    const int64_t end = std::min((item.group_id() + 1) * lines_per_group, count);
    for (int64_t i = item.group_id() * lines_per_group; i < end; ++i) {
      const Offsets first = lines(i);
      const std::byte* line = search.input + first[input];
      const int64_t position = find(line, search.mask ? search.mask + first[BooleanSearch::masking] : line);
      if (position < 0 && is_undecided) *is_undecided = true;
      const std::uint64_t result =
          search.gives_position ? std::max<int64_t>(position, 0) : (position >= 0) == search.wanted;
      store_result(search.output, first[output], result);
    }
  }
};

}  // namespace

// A few long lines would leave threads idle, but are mostly decided early. So their beginnings are tried, if
// the queue runs that on the calling thread.
bool search_booleans(runtime::Queue& queue, const BooleanSearch& search, const plan::Loop& lines) {
  if (!on_cpu(queue) || search.length < width) return false;
  const int64_t count = plan::size(lines);
  const bool tries = search.length > cpu::searched_booleans && count < queue.hardware().compute_units;
  if (tries && !queue.may_run_now()) return false;
  BooleanSearch part = search;
  if (tries) part.length = std::max<int64_t>(cpu::searched_booleans, search.length / cpu::searched_parts);
  bool is_undecided = false;  // a CPU's kernels can write to any memory
  const int64_t per_group = ceil_div(cpu::searched_booleans, part.length);
  const LoopIndexer indexer{queue, lines};
  launch(queue, ceil_div(count, per_group),
         SearchBooleans{{}, part, indexer, count, per_group, tries ? &is_undecided : nullptr});
  if (tries) queue.wait_and_throw();
  return !is_undecided;
}

}  // namespace usmarray::kernels
