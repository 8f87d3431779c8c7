#include "../bind.hpp"

namespace usmarray::python {

void bind_utility(const Chapter& m) {
  m.def("allclose(a, b, /, rtol=1e-5, atol=1e-8, equal_nan=False) -> bool", allclose,
        "Whether `isclose` holds everywhere. It waits for the answer.");
  m.def(
      "diff(x, /, n=1, axis=-1, prepend=None, append=None)",
      [](const Array& x, std::int64_t n, std::int64_t axis, const std::optional<Operand>& prepend,
         const std::optional<Operand>& append) { return diff(x, axis, n, prepend, append); },
      "The `n`-th difference of neighbours along an axis, after `prepend` and `append` are joined to `x`.");
  m.def("isclose(a, b, /, rtol=1e-5, atol=1e-8, equal_nan=False)", isclose,
        "Where ``abs(a - b) <= atol + rtol * abs(b)``. An infinity is close only to itself.");

  // The checks that the package's own functions share with these.
  m.def("_axes(axis, ndim) -> tuple[int, ...]",
        [](const Axes& axis, std::int64_t ndim) { return Operation{"axes"}.axes(axis, ndim); });
  m.def("_array(x: Array)", [](const Array& x) { return x; });
  m.def("_into(out, result)", into);
}

}  // namespace usmarray::python
