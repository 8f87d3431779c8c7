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

}  // namespace

void bind_fuse(nb::module_& module) {
  nb::class_<Guard>{module, "_Fusing"}
      .def(nb::init<bool>())
      .def("__enter__", [](const Guard&) {})
      .def("__exit__", &Guard::exit, nb::arg().none(), nb::arg().none(), nb::arg().none());
  module.def(
      "_call_fused",
      [](nb::handle function, nb::handle args, nb::handle kwargs, bool exclusive) {
        Guard guard{exclusive};
        nb::object result = nb::steal(PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr()));
        if (!result) {
          nb::python_error error;
          guard.end(true);
          throw std::move(error);
        }
        guard.end(false);
        return result;
      },
      nb::sig("def _call_fused(function: Any, args: Any, kwargs: Any, exclusive: bool, /) -> Any"));
  module.def("_explain_fusion", [](nb::handle work, bool exclusive) {
    nb::object result;
    return explain_fusion([&] { result = work(); }, {exclusive});
  });
}

}  // namespace usmarray::python
