// The module behind usmarray.special.
#include <usmarray/special.hpp>

#include "../bind.hpp"

namespace usmarray::python {
namespace {

template <class... Operands>
struct WithOut {
  template <Array (*function)(const Operands&...)>
  static Array call(const Operands&... operands, const std::optional<Array>& out) {
    return into(out, function(operands...));
  }
};

void bind_special(const Chapter& m) {
#define USMARRAY_BIND(name, in, out, boolean, integer, real, complex, result, fusion, doc) \
  m.def(#name "(x, /, out=None)", special::name, doc);
  USMARRAY_SPECIAL(USMARRAY_BIND)
#undef USMARRAY_BIND

#define USMARRAY_OPERANDS_1 Array
#define USMARRAY_OPERANDS_2 Operand, Operand
#define USMARRAY_OPERANDS_3 Operand, Operand, Operand
#define USMARRAY_BIND(name, in, doc)                                                               \
  m.def(fmt::format(#name "({}, /, out=None)", std::array{"x", "x1, x2", "x1, x2, x3"}[(in) - 1]), \
        WithOut<USMARRAY_OPERANDS_##in>::call<special::name>, doc);
  USMARRAY_SPECIAL_FUNCTIONS(USMARRAY_BIND)
#undef USMARRAY_BIND

  m.def("softmax(x, axis=None)", special::softmax,
        "exp(x) over its sum along some axes, without overflow on the way.");
  m.def("log_softmax(x, axis=None)", special::log_softmax,
        "log(softmax(x)), accurate where that is very negative.");
}

}  // namespace
}  // namespace usmarray::python

NB_MODULE(_special, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it
  using namespace usmarray::python;
  module.attr("__all__") = nb::list{};
  bind_special(Chapter{module, "special", "special"});
}
