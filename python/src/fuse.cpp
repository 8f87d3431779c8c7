// The traces that the package's `fuse` keeps.
#include "bind.hpp"

namespace usmarray::python {
namespace {

/// A float argument of the function that is being traced, as the library's functions take it.
struct Parameter {
  Scalar scalar;
};

void trace(Trace* self, nb::handle function, const std::vector<Array>& arguments) {
  const auto call = [&](const std::vector<Array>& placeholders) {
    return nb::cast<std::vector<Array>>(function(placeholders));
  };
  new (self) Trace{call, arguments};
}

std::optional<std::vector<Array>> run(const Trace& self, const std::vector<Array>& arguments,
                                      nb::handle numbers) {
  const auto parameters = Argument{numbers, "fuse"}.as<std::vector<Scalar>>();
  return without_gil([&] { return self.run(arguments, parameters); });
}

}  // namespace

std::optional<Scalar> traced_number(nb::handle object) {
  if (!nb::hasattr(object.type(), "_as_operand")) return std::nullopt;
  const nb::object operand = object.attr("_as_operand")();
  if (nb::isinstance<Parameter>(operand)) return nb::cast<Parameter>(operand).scalar;
  return Argument{operand, "fuse"}.as<Scalar>();
}

void bind_fuse(nb::module_& module) {
  nb::class_<Parameter>{module, "_Parameter"}.def("__init__", [](Parameter* self, nb::handle value) {
    new (self) Parameter{Trace::parameter(Argument{value, "fuse"}.as<Scalar>())};
  });
  nb::class_<Trace>{module, "_Trace"}
      .def("__init__", trace)
      .def("accepts", &Trace::accepts)
      .def("run", run)
      .def("explain", &Trace::explain);
  module.def("_is_recording", &Trace::is_recording);
}

}  // namespace usmarray::python
