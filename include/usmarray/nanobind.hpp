// Lets a nanobind module take and return Array, DType, Device and Queue, and raise our exceptions.
// Include it in every file that binds those, and call `usmarray::import_python_package()` in NB_MODULE.
#pragma once

#include <nanobind/nanobind.h>

#include "usmarray/python.hpp"
#include "usmarray/usmarray.hpp"

namespace usmarray {
namespace detail {

/// Null, with a Python error set, if the package cannot be imported.
inline const PythonApi* python_api() noexcept {
  static const PythonApi* api = nullptr;  // an initialiser would hold a lock while Python imports
  return api ? api : api = PythonApi::load();
}

inline const PythonApi& python_api_or_throw() {
  if (const PythonApi* api = python_api()) return *api;
  throw nanobind::python_error{};
}

/// nanobind's own macro for casters needs a default constructor, which these types lack.
template <class T, PythonApi::Converter<T> PythonApi::* converter>
struct Caster {
  using Value = T;
  template <class U>
  using Cast = nanobind::detail::movable_cast_t<U>;

  template <class>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(nanobind::handle object, std::uint8_t, nanobind::detail::cleanup_list*) noexcept {
    if (const PythonApi* api = python_api()) value = (api->*converter).from_python(object.ptr());
    PyErr_Clear();
    return value.has_value();
  }

  static nanobind::handle from_cpp(const T& result, nanobind::rv_policy,
                                   nanobind::detail::cleanup_list*) noexcept {
    const PythonApi* api = python_api();
    return api ? (api->*converter).to_python(result) : nullptr;
  }

  explicit operator T*() { return &*value; }
  explicit operator T&() { return *value; }
  explicit operator T&&() { return std::move(*value); }

  std::optional<T> value;
};

}  // namespace detail

inline void import_python_package() {
  detail::python_api_or_throw();
  nanobind::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      detail::python_api()->set_error(error);
    }
  });
}

/// A call guard in place of `gil_scoped_release`, with which a process can crash if it exits while a daemon
/// thread is in the call. The guarded function must not take the GIL, nor hold a lock while it calls the
/// library, which may.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { api_->restore_gil(state_); }

 private:
  const PythonApi* api_ = &detail::python_api_or_throw();
  PyThreadState* state_ = api_->release_gil();
};

}  // namespace usmarray

namespace nanobind::detail {

template <>
struct type_caster<usmarray::Array> : usmarray::detail::Caster<usmarray::Array, &usmarray::PythonApi::array> {
  static constexpr auto Name = const_name("usmarray.Array");
};

template <>
struct type_caster<usmarray::DType> : usmarray::detail::Caster<usmarray::DType, &usmarray::PythonApi::dtype> {
  static constexpr auto Name = const_name("numpy.dtype");
};

template <>
struct type_caster<usmarray::Device>
    : usmarray::detail::Caster<usmarray::Device, &usmarray::PythonApi::device> {
  static constexpr auto Name = const_name("usmarray.Device");
};

template <>
struct type_caster<usmarray::Queue> : usmarray::detail::Caster<usmarray::Queue, &usmarray::PythonApi::queue> {
  static constexpr auto Name = const_name("usmarray.Queue");
};

}  // namespace nanobind::detail
