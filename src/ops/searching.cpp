// nonzero and searchsorted. The chapter's other functions are reductions or elementwise.
#include "kernels/sort/sort.hpp"
#include "ops/lookup.hpp"

namespace usmarray {

Array ops::bisect(const Operation& op, const Array& sorted, const Array& needles, Side side, DType answer) {
  if (sorted.size() == 0) return filled(op, needles.shape(), answer, 0);
  const Array line = contiguous(op, sorted, needles.dtype());
  const Array dense = contiguous(op, needles);
  Array result = op.allocate(needles.shape(), answer);
  run(op, {&result}, {&line, &dense}, [&](runtime::Queue& queue) {
    kernels::search_sorted(
        queue, {view(line), line.size(), view(dense), dense.size(), side == Side::right, view(result)});
  });
  return result;
}

std::vector<Array> nonzero(const Array& x) {
  const Operation op{"nonzero", x};
  if (x.ndim() == 0) fail<ValueError>(op, "a 0-dimensional array has no indices; reshape it to (1,)");
  return unravel(select(op, x), x.shape());
}

Array searchsorted(const Array& x1, const Operand& x2, Side side, const std::optional<Array>& sorter) {
  const Operation op{"searchsorted", x1, x2, sorter};
  op.check_ndim(x1, 1);
  if (sorter) check_index_dtype(op, *sorter);
  if (sorter && sorter->shape() != x1.shape()) {
    fail<ValueError>(op, "the sorter has shape {}; it needs the array's, {}", core::tuple(sorter->shape()),
                     core::tuple(x1.shape()));
  }
  const DType dtype = op.promote({x1, x2});
  if (const auto own = own_dtype(x2); own && lack_common_integer(x1.dtype(), *own)) {
    // The needles are looked for in the array's 64 bits, and those beyond them go to one end.
    const Array needles = to_array(op, x2, *own);
    const Array places =
        searchsorted(x1, cast(op, needles, core::accumulator_dtype(x1.dtype())), side, sorter);
    return *own == uint64 ? where(needles > std::numeric_limits<int64_t>::max(), x1.size(), places)
                          : where(needles < 0, 0, places);
  }
  if (const Scalar* needle = x2.scalar(); needle && !core::fits(*needle, dtype))
    return filled(op, {}, int64, needle->to_complex().real() < 0 ? 0 : x1.size());
  const Array sorted = sorter ? gather(op, look_along(x1, 0, *sorter, 0, IndexMode::raise)) : x1;
  return bisect(op, sorted, to_array(op, x2, dtype), side, int64);
}

}  // namespace usmarray
