#include "bind.hpp"

namespace usmarray::python {
namespace {

template <class Exception>
void translate(nb::handle type) {
  const auto translator = [](const std::exception_ptr& thrown, void* python_type) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Exception& error) {
      PyErr_SetString(static_cast<PyObject*>(python_type), error.what());
    }
  };
  nb::register_exception_translator(translator, type.inc_ref().ptr());
}

template <class Exception>
void define(nb::module_& module, const char* name, nb::handle bases, const char* doc) {
  const std::string qualified = nb::cast<std::string>(module.attr("__name__")) + "." + name;
  module.attr(name) = nb::steal(PyErr_NewExceptionWithDoc(qualified.c_str(), doc, bases.ptr(), nullptr));
  translate<Exception>(module.attr(name));
}

}  // namespace

// Translators are tried last to first, so a class comes before those derived from it.
void bind_errors(nb::module_& module) {
  translate<ValueError>(PyExc_ValueError);
  translate<TypeError>(PyExc_TypeError);
  translate<IndexError>(PyExc_IndexError);
  translate<OverflowError>(PyExc_OverflowError);
  translate<MemoryError>(PyExc_MemoryError);
  translate<AxisError>(nb::module_::import_("numpy.exceptions").attr("AxisError"));
  define<PlacementError>(module, "PlacementError", PyExc_ValueError,
                         "The arrays of one operation are on different devices or queues.");
  define<DeviceNotFoundError>(module, "DeviceNotFoundError", PyExc_ValueError,
                              "A device string matches no device.");
  define<ExchangeError>(module, "ExchangeError",
                        nb::make_tuple(nb::handle{PyExc_BufferError}, nb::handle{PyExc_ValueError}),
                        "Memory cannot be shared as asked.");
  define<DeviceError>(module, "DeviceError", PyExc_RuntimeError,
                      "The SYCL runtime or a driver failed, possibly in work that was queued earlier.");
}

}  // namespace usmarray::python
