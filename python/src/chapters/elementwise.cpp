#include <fmt/format.h>

#include "../bind.hpp"

namespace usmarray::python {

namespace {

template <class... Parameters>
void bind_row(const Chapter& m, std::string_view name, Array (*function)(Parameters...), const char* doc) {
  constexpr std::array operands{"x", "x1, x2", "x1, x2, x3"};
  m.def(fmt::format("{}({}, /, *, out=None, order='K')", name, operands[sizeof...(Parameters) - 2]), function,
        doc);
}

template <class... Parameters>
void bind_row(const Chapter& m, std::string_view name, std::pair<Array, Array> (*function)(Parameters...),
              const char* doc) {
  constexpr std::array operands{"x", "x1, x2"};
  m.def(
      fmt::format("{}({}, /, *, out=None) -> tuple[Array, Array]", name, operands[sizeof...(Parameters) - 2]),
      function, doc);
}

}  // namespace

void bind_elementwise(const Chapter& m) {
#define USMARRAY_BIND(name, in, out, boolean, integer, real, complex, result, fusion, doc) \
  bind_row(m, #name, usmarray::name, doc);
  USMARRAY_ELEMENTWISE(USMARRAY_BIND)
#undef USMARRAY_BIND

  m.def("clip(x, /, min=None, max=None, *, out=None, order='K')", clip,
        "`x` limited to the bounds that are given. It keeps its dtype unless a bound is of a later kind.");
  m.def("imag(x, /)", imag, "A view of the imaginary part of `x`; for a real array, read-only zeros.");
  m.def("real(x, /)", real, "A view of the real part of `x`.");
}

}  // namespace usmarray::python
