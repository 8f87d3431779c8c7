// The guard behind the package's `fuse` and `fusing`.
#include "bind.hpp"

namespace usmarray::python {
namespace {

/// A context manager for one use.
class Guard {
 public:
  explicit Guard(bool exclusive) : fusing_{{exclusive}} {}
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() noexcept { end_quietly(); }

  void end(bool has_raised) {
    without_gil([&] { has_raised ? end_quietly() : fusing_.end(); });
  }

  void exit(nb::handle exception_type, nb::handle, nb::handle) { end(!exception_type.is_none()); }

 private:
  /// An array that is left without its values throws the error when it is used.
  void end_quietly() try { fusing_.end(); } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }

  Fusing fusing_;
};

// The slots of the base of the package's Fused, whose attributes they read. A Python frame here would add a
// quarter to the time of a small function.

PyObject* call_fused(PyObject* self, PyObject* args, PyObject* kwargs) {
  return with_python_errors([&] {
    static const nb::handle function_name = PyUnicode_InternFromString("_function");
    static const nb::handle exclusive_name = PyUnicode_InternFromString("_exclusive");
    const nb::object function = nb::getattr(self, function_name);
    Guard guard{nb::getattr(self, exclusive_name).is(Py_True)};
    nb::object result = nb::steal(PyObject_Call(function.ptr(), args, kwargs));
    if (!result) {
      nb::python_error error;
      guard.end(true);
      throw std::move(error);
    }
    guard.end(false);
    return result;
  });
}

PyObject* bind_fused(PyObject* self, PyObject* instance, PyObject*) {
  return with_python_errors([&] {
    static const nb::handle class_name = PyUnicode_InternFromString("_method_class");
    const nb::object method_class = nb::getattr(self, class_name);
    return !instance || method_class.is_none() ? nb::borrow(self)
                                               : method_class(nb::handle{self}, nb::handle{instance});
  });
}

}  // namespace

void bind_fuse(nb::module_& module) {
  nb::class_<Guard>{module, "_Fusing"}
      .def(nb::init<bool>())
      .def("__enter__", [](const Guard&) {})
      .def("__exit__", &Guard::exit, nb::arg().none(), nb::arg().none(), nb::arg().none());
  std::array slots{slot(Py_tp_call, call_fused), slot(Py_tp_descr_get, bind_fused), PyType_Slot{}};
  PyType_Spec spec{"_core._Fused", 0, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  const nb::object base = nb::steal(PyType_FromSpec(&spec));
  if (!base) throw nb::python_error{};
  module.attr("_Fused") = base;
  module.def("_explain_fusion", [](nb::handle work, bool exclusive) {
    nb::object result;
    return explain_fusion([&] { result = work(); }, {exclusive});
  });
}

}  // namespace usmarray::python
