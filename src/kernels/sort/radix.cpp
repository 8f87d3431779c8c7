// Long lines: a radix sort, one byte a pass from the lowest. A line is cut into spans, one for each
// group. A pass counts the digits of every span, scans the counts, and moves each element to its place.
#include "kernels/for_each.hpp"
#include "kernels/scan/scan.hpp"
#include "kernels/sort/cpu.hpp"
#include "kernels/sort/gpu.hpp"

namespace usmarray::kernels {
namespace {

struct Clear {
  std::uint32_t* words;
  void operator()(int64_t i) const { words[i] = 0; }
};

template <class Bits, bool WithPositions>
void radix_sort(runtime::Queue& queue, const Sort& sort) {
  constexpr int64_t word = sizeof(int64_t);
  constexpr int passes = 8 * sizeof(Bits) / digit_bits;
  // With a tile for each span, concurrent GPU groups write side by side, and the cache merges their writes.
  int64_t span_length = tile_length<Bits>;
  if (on_cpu(queue)) {
    const int64_t wanted_spans =
        ceil_div(int64_t{queue.hardware().compute_units} * cpu::groups_per_unit, sort.lines);
    span_length =
        plan::round_up(std::min<int64_t>(ceil_div(sort.length, wanted_spans), 1 << 30), cpu::group_elements);
  }
  const int64_t spans = ceil_div(sort.length, span_length);
  const int64_t groups = sort.lines * spans;

  const int64_t spare = passes > 1 ? sort.lines * sort.length : 0;
  const runtime::Block spare_elements = queue.allocate(spare * int64_t{sizeof(Bits)});
  const bool has_short_positions = !on_cpu(queue) && std::in_range<std::uint32_t>(sort.length);
  const runtime::Block spare_positions =
      queue.allocate(WithPositions ? spare * (has_short_positions ? word / 2 : word) : 0);
  const runtime::Block counts = queue.allocate(groups * radix * word);
  const runtime::Block needed = queue.allocate(sizeof(std::uint32_t));
  const View table{counts.data(), int64};
  const int64_t line_bytes = radix * spans * word;
  const plan::Loop digits = plan::simplify({{radix, {word, word}}, {sort.lines, {line_bytes, line_bytes}}});

  Pass<Bits> pass{{sort.input.dtype, sort.descending},
                  0,
                  sort.length,
                  span_length,
                  plan::Divider::by(spans),
                  counts.as<int64_t>(),
                  needed.as<std::uint32_t>(),
                  {reinterpret_cast<Bits*>(sort.input.data), nullptr},
                  {reinterpret_cast<Bits*>(sort.sorted), sort.positions},
                  {spare_elements.as<Bits>(), spare_positions.as<int64_t>()},
                  has_short_positions};
  for_each(queue, 1, Clear{pass.needed});
  for (; pass.number < passes; ++pass.number) {
    on_cpu(queue) ? launch(queue, groups, CpuCount<Bits>{{}, pass})
                  : launch(queue, groups, GpuCount<Bits>{{}, pass});
    if (spans > 1) scan(queue, {Reducer::sum, table, table, digits, {spans, {radix * word, radix * word}}});
    on_cpu(queue) ? launch(queue, groups, CpuMove<Bits, WithPositions>{{}, pass})
                  : launch(queue, groups, GpuMove<Bits, WithPositions>{{}, pass});
  }
}

}  // namespace

bool can_sort_in_place(const runtime::Queue& queue, const Sort& sort) {
  const bool by_radix = sort.length > plan::max_local_sort && !(on_cpu(queue) && suits_network(sort));
  return by_radix && itemsize(sort.input.dtype) > 1;
}

void sort(runtime::Queue& queue, const Sort& sort) {
  if (on_cpu(queue) && suits_network(sort)) return sort_by_network(queue, sort);
  if (sort.length <= plan::max_local_sort) return sort_locally(queue, sort);
  dispatch_bits(sort.input.dtype, [&]<class Bits>(std::type_identity<Bits>) {
    sort.positions ? radix_sort<Bits, true>(queue, sort) : radix_sort<Bits, false>(queue, sort);
  });
}

}  // namespace usmarray::kernels
