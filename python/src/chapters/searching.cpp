#include "../bind.hpp"

namespace usmarray::python {

void bind_searching(const Chapter& m) {
  m.def("argmax(x, /, axis: int | None = None, out=None, *, keepdims=False)", argmax,
        "The first position of the largest element or of a NaN, along an axis or in the flattened `x`.");
  m.def("argmin(x, /, axis: int | None = None, out=None, *, keepdims=False)", argmin,
        "The first position of the smallest element or of a NaN, along an axis or in the flattened `x`.");
  m.def("count_nonzero(x, /, axis=None, *, keepdims=False, out=None)", count_nonzero,
        "The number of elements that are not zero.");
  m.def("nanargmax(x, /, axis: int | None = None, out=None, *, keepdims=False)", nanargmax,
        "`argmax` of the elements that are not NaN. It waits, and raises ValueError if there are none.");
  m.def("nanargmin(x, /, axis: int | None = None, out=None, *, keepdims=False)", nanargmin,
        "`argmin` of the elements that are not NaN. It waits, and raises ValueError if there are none.");
  m.def("nonzero(x, /) -> tuple[Array, ...]", nonzero,
        "For each axis, the indices of the elements that are not zero, in C order.");
  m.def("searchsorted(x1, x2, /, side='left', sorter=None)", searchsorted,
        "Where each of `x2` would go in the sorted `x1`, or in ``x1[sorter]``: left or right of its equals.");
  m.def(
      "where(condition, x1=None, x2=None, /, *, out=None, order='K')",  // stub.patterns has its overloads
      [](const Array& condition, const std::optional<Operand>& x1, const std::optional<Operand>& x2,
         const Output& output) -> std::variant<Array, std::vector<Array>> {
        if (x1 && x2) return where(condition, *x1, *x2, output);
        if (x1 || x2 || output.out)
          Operation{"where"}.fail<TypeError>("x1 or x2 is None; give both, or only the condition");
        return nonzero(condition);
      },
      "`x1` where `condition` is true, and `x2` elsewhere. Without the two it is `nonzero`, as in NumPy.");
}

}  // namespace usmarray::python
