// Between the objects of the Python package and their C++ values, for any extension module.
// It goes through a capsule, so the module may use any binding library, or none.
#pragma once

#include <Python.h>

#include <optional>

#include "usmarray/array.hpp"

namespace usmarray {

/// All its functions but `restore_gil` need the GIL. Later releases only add members at the end.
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

  /// In place of PyEval_SaveThread and PyEval_RestoreThread. Python's exit waits for a daemon thread that is
  /// between the two, and then leaves it asleep. There, do not take the GIL by other means, nor hold
  /// a lock while calling the library, which may take it.
  PyThreadState* (*release_gil)() noexcept;
  void (*restore_gil)(PyThreadState* state) noexcept;

  static constexpr const char* capsule_name = "usmarray._core._api";

  /// Imports the package. Null with a Python error set if that fails.
  static const PythonApi* load() { return static_cast<const PythonApi*>(PyCapsule_Import(capsule_name, 0)); }
};

}  // namespace usmarray
