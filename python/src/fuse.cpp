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

  void exit(nb::handle exception_type, nb::handle, nb::handle) {
    without_gil([&] { exception_type.is_none() ? fusing_.end() : end_quietly(); });
  }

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
  module.def("_explain_fusion", [](nb::handle work, bool exclusive) {
    nb::object result;
    return explain_fusion([&] { result = work(); }, {exclusive});
  });
}

}  // namespace usmarray::python
