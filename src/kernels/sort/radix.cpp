// Long lines: a radix sort, one byte a pass from the lowest. A line is cut into spans, one for each group.
#include "kernels/sort/cpu.hpp"
#include "kernels/sort/gpu.hpp"

namespace usmarray::kernels {
namespace {

template <class Bits, bool WithPositions>
void radix_sort(runtime::Queue& queue, const Sort& sort) {
  const int64_t size = sort.lines * sort.length;
  const int64_t spare = Pass<Bits>::digits > 1 ? size : 0;
  const bool has_short_positions = std::in_range<std::uint32_t>(sort.length);
  const int64_t position_bytes = WithPositions ? spare * itemsize(has_short_positions ? uint32 : int64) : 0;
  const runtime::Block spare_elements = queue.allocate(spare * int64_t{sizeof(Bits)});
  const runtime::Block spare_positions = queue.allocate(position_bytes);
  Pass<Bits> first{{sort.input.dtype, sort.descending},
                   sort.length,
                   {reinterpret_cast<Bits*>(sort.input.data), nullptr},
                   {reinterpret_cast<Bits*>(sort.sorted), sort.positions},
                   {spare_elements.as<Bits>(), spare_positions.as<int64_t>()},
                   has_short_positions};
  // The passes alternate between two sets of arrays, even if no sorted elements are wanted.
  if (on_cpu(queue)) {
    // Until the last pass, the elements then take the place of the result's positions, which move aside.
    const auto destination = first.result;
    const runtime::Block positions = queue.allocate(sort.sorted ? 0 : position_bytes);
    if (!sort.sorted) first.result = {reinterpret_cast<Bits*>(sort.positions), positions.as<int64_t>()};
    return radix_sort_on_cpu<Bits, WithPositions>(queue, first, sort.lines, destination);
  }
  const runtime::Block elements = queue.allocate(sort.sorted ? 0 : size * int64_t{sizeof(Bits)});
  if (!sort.sorted) first.result.elements = elements.as<Bits>();
  radix_sort_on_gpu<Bits, WithPositions>(queue, first, sort.lines);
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
