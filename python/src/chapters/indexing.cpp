#include "../bind.hpp"

namespace usmarray::python {

void bind_indexing(const Chapter& m) {
  m.def("extract(condition, x, /)", extract,
        "The elements of `x` where `condition`, which has as many, is true.");
  m.def("place(x: Array, mask, values, /)", place,
        "Write `values` in order where `mask` is true, starting over if they run out.");
  m.def(
      "put(x: Array, indices, values, /, mode='raise', *, axis=None)",
      [](const Array& x, const Array& indices, const Operand& values, IndexMode mode,
         std::optional<std::int64_t> axis) { put(x, indices, values, axis, mode); },
      "Write `values` where `take` would read. Of several values for one element, the last is kept.");
  m.def("put_along_axis(x: Array, indices, values, /, axis=-1, *, mode='raise')", put_along_axis,
        "Write `values` where `take_along_axis` would read.");
  m.def(
      "take(x, indices, /, axis=None, out=None, mode='raise')",
      [](const Array& x, const Array& indices, std::optional<std::int64_t> axis,
         const std::optional<Array>& out, IndexMode mode) { return into(out, take(x, indices, axis, mode)); },
      "The elements of `x` at `indices` along an axis, or of the flattened `x`.\n\n"
      "With mode \"raise\" an index out of range is an IndexError, which takes a wait for the device.\n"
      "\"clip\" moves it to the nearest end and \"wrap\" takes it modulo the length; neither waits.");
  m.def(
      "take_along_axis(x, indices, /, axis=-1, *, mode='raise')", take_along_axis,
      "From each line of `x` along an axis, the elements at that line of `indices`. See `take` for `mode`.");
}

}  // namespace usmarray::python
