#include "../bind.hpp"

namespace usmarray::python {

namespace {

std::string signature(const char* name, int operands, int results) {
  return fmt::format("{}({}, /, *, out=None{}", name, std::array{"x", "x1, x2", "x1, x2, x3"}[operands - 1],
                     results == 1 ? ", order='K')" : ") -> tuple[Array, Array]");
}

}  // namespace

void bind_elementwise(const Chapter& m) {
#define USMARRAY_BIND(name, in, out, boolean, integer, real, complex, result, fusion, doc) \
  m.def(signature(#name, in, out), usmarray::name, doc);
  USMARRAY_ELEMENTWISE(USMARRAY_BIND)
#undef USMARRAY_BIND

  m.def("clip(x, /, min=None, max=None, *, out=None, order='K')", clip,
        "`x` limited to the bounds that are given. It keeps its dtype unless a bound is of a later kind.");
  m.def("imag(x, /)", imag, "A view of the imaginary part of `x`; for a real array, read-only zeros.");
  m.def("real(x, /)", real, "A view of the real part of `x`.");
}

}  // namespace usmarray::python
