#include "bind.hpp"

namespace usmarray::python {
namespace {

struct Translation {
  bool (*matches)(const Error&);
  PyObject* type;
};

/// A class comes before those derived from it.
std::vector<Translation> translations;

template <class Exception>
void translate(nb::handle type) {
  const auto matches = [](const Error& error) { return dynamic_cast<const Exception*>(&error) != nullptr; };
  translations.push_back({matches, type.inc_ref().ptr()});
}

template <class Exception>
void define(nb::module_& module, const char* name, nb::handle bases, const char* doc) {
  const std::string qualified = nb::cast<std::string>(module.attr("__name__")) + "." + name;
  module.attr(name) = nb::steal(PyErr_NewExceptionWithDoc(qualified.c_str(), doc, bases.ptr(), nullptr));
  translate<Exception>(module.attr(name));
}

}  // namespace

void set_error(const Error& error) noexcept {
  PyObject* type = PyExc_RuntimeError;
  for (const Translation& translation : translations) {
    if (translation.matches(error)) type = translation.type;
  }
  PyErr_SetString(type, error.what());
}

void bind_errors(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      set_error(error);
    }
  });
  module.def("_call_as", call_as,
             nb::sig("def _call_as(name: str, function: Any, args: tuple[Any, ...], kwargs: Any, /) -> Any"));
  translate<ValueError>(PyExc_ValueError);
  translate<TypeError>(PyExc_TypeError);
  translate<IndexError>(PyExc_IndexError);
  translate<OverflowError>(PyExc_OverflowError);
  translate<MemoryError>(PyExc_MemoryError);
  translate<AxisError>(nb::module_::import_("numpy.exceptions").attr("AxisError"));
  translate<LinAlgError>(nb::module_::import_("numpy.linalg").attr("LinAlgError"));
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
