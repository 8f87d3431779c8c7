// The parts of the module, and the way a C++ function becomes one of its private functions.
#pragma once

#include "convert.hpp"

namespace usmarray::python {

void bind_errors(nb::module_& module);
void bind_devices(nb::module_& module);
nb::class_<Array> bind_array(nb::module_& module);
void bind_elementwise(nb::module_& module, nb::class_<Array>& array);
void bind_exchange(nb::module_& module, nb::class_<Array>& array);
void bind_interfaces(nb::module_& module, nb::class_<Array>& array);
void bind_functions(nb::module_& module);
void bind_fuse(nb::module_& module);
void bind_api(nb::module_& module);

/// Sets the Python exception that stands for `error`.
void set_error(const Error& error) noexcept;

/// The buffer protocol of Array.
extern const PyType_Slot array_slots[];

/// Binds `function` as `_name`, with all arguments positional. The package's function `name` has the
/// signature, the defaults and the docstring.
template <class Result, class... Parameters>
void bind(nb::module_& module, const char* name, Result (*function)(Parameters...), const char* suffix = "") {
  const auto call = [=](std::conditional_t<true, nb::handle, Parameters>... objects) {
    const std::tuple<std::decay_t<Parameters>...> arguments{
        Argument{objects, name}.as<std::decay_t<Parameters>>()...};
    const auto run = [&] { return std::apply(function, arguments); };
    if constexpr (std::same_as<Result, Array>) {
      return nb::typed<nb::object, Array>{identify(without_gil(run), {objects...})};
    } else {
      return without_gil(run);
    }
  };
  module.def((std::string{"_"} + name + suffix).c_str(), call,
             (void(sizeof(Parameters)), nb::arg().none())...);
}

}  // namespace usmarray::python
