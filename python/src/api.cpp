// The capsule through which other extension modules reach this one.
#include <usmarray/python.hpp>

#include "bind.hpp"

namespace usmarray::python {
namespace {

template <class T>
PyObject* to_python(const T& value) noexcept {
  return nb::detail::make_caster<T>::from_cpp(value, nb::rv_policy::copy, nullptr).ptr();
}

template <class T>
std::optional<T> from_python(PyObject* object) noexcept try {
  if constexpr (std::same_as<T, Array>) {
    if (!nb::isinstance<Array>(object)) return std::nullopt;  // spares overloads the cost of an exception
  }
  return Argument{object, "usmarray"}.as<T>();
} catch (const std::exception&) {
  return std::nullopt;
}

template <class T>
constexpr PythonApi::Converter<T> converter_for{to_python<T>, from_python<T>};

constexpr PythonApi api{.array = converter_for<Array>,
                        .dtype = converter_for<DType>,
                        .device = converter_for<Device>,
                        .queue = converter_for<Queue>,
                        .set_error = set_error,
                        .release_gil = []() noexcept { return release_gil(Caller::extension); },
                        .restore_gil = restore_gil};

}  // namespace

void bind_api(nb::module_& module) { module.attr("_api") = nb::capsule{&api, PythonApi::capsule_name}; }

}  // namespace usmarray::python
