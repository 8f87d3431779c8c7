#include "../bind.hpp"

namespace usmarray::python {
namespace {

template <auto sorter>
Array with_numpy_arguments(const Array& x, std::optional<std::int64_t> axis, std::optional<SortKind>,
                           bool descending, std::optional<bool> /*stable*/) {
  return sorter(axis ? x : reshape(x, {-1}), axis.value_or(0), descending);
}

template <auto partitioner>
Array along_or_flat(const Array& x, const Shape& kth, std::optional<std::int64_t> axis, Argument /*kind*/) {
  return without_gil([&] { return partitioner(axis ? x : reshape(x, {-1}), kth, axis.value_or(0)); });
}

}  // namespace

void bind_sorting(const Chapter& m) {
  m.def("_order_statistics(x, ranks)", order_statistics);
  m.def("argpartition(x, /, kth, axis=-1, kind: str = 'introselect')", along_or_flat<argpartition>,
        "The indices that `partition` would put in each place.");
  m.def("partition(x, /, kth, axis=-1, kind: str = 'introselect')", along_or_flat<usmarray::partition>,
        "A copy with each element `kth` where sorting would put it, nothing larger before it, and nothing "
        "smaller after it.");
  m.def("argsort(x, /, axis=-1, kind: str | None = None, *, descending=False, stable=True)",
        with_numpy_arguments<argsort>,
        "The indices that sort `x` along an axis, or the flattened `x`. Every `kind` is stable, and NaNs "
        "come last.");
  m.def("sort(x, /, axis=-1, kind: str | None = None, *, descending=False, stable=True)",
        with_numpy_arguments<sort>,
        "A sorted copy of `x` along an axis, or of the flattened `x`. Every `kind` is stable, and NaNs come "
        "last.");
  m.def(
      "top_k(x, k, /, *, axis=-1, mode: Literal['largest', 'smallest'] = 'largest') -> TopK(values, indices)",
      [](const Array& x, std::int64_t k, std::int64_t axis, Argument mode) {
        const bool largest = mode.choose("mode", {"largest", "smallest"}) == 0;
        return without_gil([&] { return top_k(x, k, axis, largest); });
      },
      "The `k` largest or smallest values along an axis, in sorted order, and their indices.\n\n"
      "As in `sort`, NaNs come last in either mode.");
}

}  // namespace usmarray::python
