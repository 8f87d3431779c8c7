// Between the objects of the Python package and their C++ values, for any extension module.
// It goes through a capsule, so the module may use any binding library, or none.
#pragma once

#include <Python.h>

#include <optional>

#include "usmarray/array.hpp"

namespace usmarray {

/// All its functions need the GIL. Later releases only add members at the end.
struct PythonApi {
  template <class T>
  struct Converter {
    /// A new reference, or null with a Python error set.
    PyObject* (*to_python)(const T& value) noexcept;
    /// Empty, with no error set, unless the package's own functions would take the object as a T.
    std::optional<T> (*from_python)(PyObject* object) noexcept;
  };

  Converter<Array> array;
  Converter<DType> dtype;
  Converter<Device> device;
  Converter<Queue> queue;

  /// Sets the Python exception that stands for `error`.
  void (*set_error)(const Error& error) noexcept;

  static constexpr const char* capsule_name = "usmarray._core._api";

  /// Imports the package. Null with a Python error set if that fails.
  static const PythonApi* load() { return static_cast<const PythonApi*>(PyCapsule_Import(capsule_name, 0)); }
};

}  // namespace usmarray
