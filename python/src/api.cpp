// The capsule through which other extension modules reach this one.
#include <usmarray/python.hpp>

#include "bind.hpp"

namespace usmarray::python {
namespace {

template <class T>
PyObject* wrap(const T& value) noexcept {
  return nb::detail::make_caster<T>::from_cpp(value, nb::rv_policy::copy, nullptr).ptr();
}

template <class T>
std::optional<T> unwrap(PyObject* object) noexcept try {
  if constexpr (std::same_as<T, Array>) {
    if (!nb::isinstance<Array>(object)) return std::nullopt;  // spares overloads the cost of an exception
  }
  return Argument{object, "usmarray"}.as<T>();
} catch (const std::exception&) {
  return std::nullopt;
}

template <class T>
constexpr PythonApi::Converter<T> converter_of{wrap<T>, unwrap<T>};

constexpr PythonApi api{.array = converter_of<Array>,
                        .dtype = converter_of<DType>,
                        .device = converter_of<Device>,
                        .queue = converter_of<Queue>,
                        .set_error = set_error,
                        .release_gil = []() noexcept { return release_gil(Caller::extension); },
                        .restore_gil = restore_gil};

}  // namespace

void bind_api(nb::module_& module) { module.attr("_api") = nb::capsule{&api, PythonApi::capsule_name}; }

}  // namespace usmarray::python
