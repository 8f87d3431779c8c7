#include <fmt/format.h>

#include "../bind.hpp"

namespace usmarray::python {

void bind_elementwise(const Chapter& m) {
  constexpr std::array operands{"x", "x1, x2", "x1, x2, x3"};
#define USMARRAY_BIND(name, arity, boolean, integer, real, complex, result, doc) \
  m.def(fmt::format(#name "({}, /, *, out=None, order='K')", operands[arity - 1]), name, doc);
  USMARRAY_ELEMENTWISE(USMARRAY_BIND)
#undef USMARRAY_BIND

  m.def("clip(x, /, min=None, max=None, *, out=None, order='K')", clip,
        "`x` limited to the bounds that are given. It keeps its dtype unless a bound is of a later kind.");
  m.def("imag(x, /)", imag, "A view of the imaginary part of `x`; for a real array, read-only zeros.");
  m.def("real(x, /)", real, "A view of the real part of `x`.");
}

}  // namespace usmarray::python
