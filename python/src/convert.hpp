// From Python objects to the library's argument types, with errors that name the function.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <string_view>
#include <usmarray/usmarray.hpp>

#include "gil.hpp"

namespace usmarray::python {

namespace nb = nanobind;

/// The objects of NumPy that the binding needs. They are never released.
struct NumPy {
  nb::handle dtype;
  nb::handle generic;
  nb::handle ndarray;
  std::array<nb::handle, dtype_count> dtypes;  ///< bfloat16 is null without ml_dtypes
};
const NumPy& numpy();

/// A function of the Python package.
nb::object package_function(const char* module, const char* name);

/// A reference that any thread may drop.
std::shared_ptr<void> hold(nb::handle object);

/// One argument of a call, which converts to any parameter type or raises.
class Argument {
 public:
  Argument(nb::handle object, std::string_view function) : object_{object}, function_{function} {}

  template <class T>
  T as() const {
    return to(std::type_identity<T>{});
  }

  /// Empty if the object is neither an array nor a number.
  std::optional<Operand> try_operand() const;

  /// Whether the object holds numbers that `asarray` could convert.
  bool is_host_data() const;

  /// Raises a TypeError.
  [[noreturn]] void expected(std::string_view what) const;

 private:
  template <class T>
  using To = std::type_identity<T>;

  Array to(To<Array>) const;
  Operand to(To<Operand>) const;
  Scalar to(To<Scalar>) const;
  DType to(To<DType>) const;
  Device to(To<Device>) const;
  Queue to(To<Queue>) const;
  Axes to(To<Axes>) const;
  bool to(To<bool>) const;
  double to(To<double>) const;
  std::int64_t to(To<std::int64_t>) const;
  Memory to(To<Memory>) const;
  DLPackDevice to(To<DLPackDevice>) const;
  /// An address, or that of the `sycl::queue` in a capsule; null for anything else.
  const void* to(To<const void*>) const;

  // From their names.
  UsmType to(To<UsmType>) const;
  Order to(To<Order>) const;
  Kind to(To<Kind>) const;
  IndexMode to(To<IndexMode>) const;
  Indexing to(To<Indexing>) const;
  Side to(To<Side>) const;

  // From tuples of their fields.
  Options to(To<Options>) const;
  Output to(To<Output>) const;
  ReduceOptions to(To<ReduceOptions>) const;

  template <class T>
  std::optional<T> to(To<std::optional<T>>) const {
    return object_.is_none() ? std::nullopt : std::optional<T>{as<T>()};
  }

  /// For integers, a one-dimensional array will do too, and a lone one stands for a sequence of one.
  template <class T>
  std::vector<T> to(To<std::vector<T>>) const {
    if (!is_sequence()) {
      if constexpr (!std::same_as<T, std::int64_t>) expected("a tuple or a list");
      if (!nb::getattr(object_, "ndim", nb::none()).equal(nb::int_{1})) return {as<T>()};
    }
    std::vector<T> items;
    for (const nb::handle item : object_) {
      items.push_back(Argument{item, function_}.as<T>());
      if constexpr (std::same_as<T, std::int64_t>) check_count(items.size());
    }
    return items;
  }

  bool is_sequence() const;
  void check_count(std::size_t integers) const;
  std::optional<Scalar> try_scalar() const;
  int choose(std::string_view parameter, std::initializer_list<std::string_view> names) const;
  template <class... Fields>
  void unpack(Fields&... fields) const;

  nb::handle object_;
  std::string_view function_;
};

/// The entries of `x[key]`. Lists and NumPy arrays become arrays where `x` is.
std::vector<Index> to_subscript(const Array& x, nb::handle key, std::string_view function);

/// `result` as the very object that was passed, if it is one of `arguments` or of the tuples among them.
/// That makes `add(a, b, out=c) is c` and `asarray(a) is a` true.
nb::object identify(Array result, std::initializer_list<nb::handle> arguments);

nb::object to_python(const Scalar& scalar);
nb::tuple to_python(const Shape& shape);

}  // namespace usmarray::python

/// A DType result becomes NumPy's dtype object.
template <>
struct nanobind::detail::type_caster<usmarray::DType> {
  NB_TYPE_CASTER(usmarray::DType, const_name("DType"))

  static handle from_cpp(usmarray::DType dtype, rv_policy, cleanup_list*) noexcept {
    const handle known = usmarray::python::numpy().dtypes[static_cast<int>(dtype)];
    if (!known)
      PyErr_SetString(PyExc_TypeError, "dtype: NumPy has no bfloat16 of its own; install ml_dtypes");
    return known.inc_ref();
  }
};
