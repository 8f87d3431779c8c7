// From Python objects to the library's argument types, with errors that name the function.
#pragma once

#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <string_view>
#include <usmarray/detail/binding.hpp>
#include <usmarray/usmarray.hpp>

#include "gil.hpp"

namespace usmarray::python {

namespace nb = nanobind;

/// The objects of NumPy that the binding needs. They are never released.
struct NumPy {
  nb::handle dtype;
  nb::handle generic;
  nb::handle integer;
  nb::handle ndarray;
  std::array<nb::handle, dtype_count> dtypes;  ///< bfloat16 is null without ml_dtypes
};
const NumPy& numpy();

/// Null if the object is no array.
const Array* as_array(nb::handle object);

/// The functions that the package lends to the module, which never imports it. They are never released.
struct Hooks {
  nb::handle construct;
  nb::handle operand_array;
  nb::handle numpy_position;
  nb::handle index_array;
  nb::handle assigned_array;
  nb::handle foreign_device;
  nb::handle current_streams;
  nb::handle preload_library;
};
inline Hooks hooks;

/// Calls a Python function, whose errors about arguments then begin with `name` or an outer function's.
nb::object call_as(std::string_view name, nb::handle function, const nb::tuple& args,
                   const nb::dict& kwargs = {});

/// A reference that any thread may drop.
std::shared_ptr<void> hold(nb::handle object);

/// An integer that is clamped to 64 bits, for a parameter to which all larger ones mean the same.
struct Clamped {
  std::int64_t value;
};

/// One of NumPy's names for an algorithm. Our sorts are the same for all.
enum class SortKind : std::uint8_t {};

/// NumPy's rules for which casts are allowed.
enum class Casting : std::uint8_t { same_kind, unsafe, safe, equiv, no };

template <class T>
using To = std::type_identity<T>;

/// One argument of a call, which converts to any parameter type or raises.
class NB_EXPORT Argument {
 public:
  Argument(nb::handle object, std::string_view function) : object_{object}, function_{function} {}

  template <class T>
  T as() const {
    return to(To<T>{});
  }

  nb::handle object() const { return object_; }

  /// Empty if the object is neither an array nor a number.
  std::optional<Operand> try_operand() const;

  bool is_sequence() const;

  bool is_number() const;

  /// Whether the object holds numbers that `asarray` could convert.
  bool is_host_data() const;

  /// The position of the object among `names`.
  int choose(std::string_view parameter, std::initializer_list<std::string_view> names) const;

  /// Raises a TypeError.
  [[noreturn]] void expected(std::string_view what) const;

 private:
  Argument to(To<Argument>) const { return *this; }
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
  Clamped to(To<Clamped>) const;
  detail::RangeBound to(To<detail::RangeBound>) const;
  Memory to(To<Memory>) const;
  /// From None, or a pair of arrays and Nones.
  std::array<Output, 2> to(To<std::array<Output, 2>>) const;
  DLPackDevice to(To<DLPackDevice>) const;
  /// An address, or that of the `sycl::queue` in a capsule; null for anything else.
  const void* to(To<const void*>) const;

  // From their names.
  UsmType to(To<UsmType>) const;
  Order to(To<Order>) const;
  IndexMode to(To<IndexMode>) const;
  Indexing to(To<Indexing>) const;
  Side to(To<Side>) const;
  SortKind to(To<SortKind>) const;
  Casting to(To<Casting>) const;

  /// An object of a bound class.
  template <class T>
    requires std::is_class_v<T>
  T* to(To<T*>) const {
    T* object = nullptr;
    if (!nb::try_cast(object_, object) || !object) expected(nb::type_name(nb::type<T>()).c_str());
    return object;
  }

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

  void check_count(std::size_t integers) const;
  std::optional<Scalar> try_scalar() const;

  nb::handle object_;
  std::string_view function_;
};

// The annotations of what Argument converts, in the names of _types.py.
std::string annotation(auto) { return "Any"; }
inline std::string annotation(To<Array>) { return "Array"; }
inline std::string annotation(To<Operand>) { return "Operand"; }
inline std::string annotation(To<Scalar>) { return "Scalar"; }
inline std::string annotation(To<DType>) { return "DTypeLike"; }
inline std::string annotation(To<Device>) { return "DeviceLike"; }
inline std::string annotation(To<Queue>) { return "QueueLike"; }
inline std::string annotation(To<Axes>) { return "Ints | None"; }
inline std::string annotation(To<Shape>) { return "Ints"; }
inline std::string annotation(To<std::vector<Array>>) { return "Sequence[Array]"; }
inline std::string annotation(To<std::vector<Operand>>) { return "Sequence[Operand]"; }
inline std::string annotation(To<std::array<Output, 2>>) {
  return "tuple[Array | None, Array | None] | None";
}
inline std::string annotation(To<bool>) { return "bool"; }
inline std::string annotation(To<double>) { return "float"; }
inline std::string annotation(To<std::int64_t>) { return "int"; }
inline std::string annotation(To<Clamped>) { return "int"; }
inline std::string annotation(To<detail::RangeBound>) { return "Scalar"; }
inline std::string annotation(To<UsmType>) { return "UsmType"; }
inline std::string annotation(To<Order>) { return "Order"; }
inline std::string annotation(To<IndexMode>) { return "IndexMode"; }
inline std::string annotation(To<Casting>) { return "Casting"; }
inline std::string annotation(To<Indexing>) { return "Literal['xy', 'ij']"; }
inline std::string annotation(To<Side>) { return "Literal['left', 'right']"; }
template <class T>
std::string annotation(To<std::optional<T>>) {
  return annotation(To<T>{}) + " | None";
}

// The structures whose fields are parameters of their own in Python.
template <class T>
concept HasFields = std::same_as<T, Options> || std::same_as<T, Output> || std::same_as<T, ReduceOptions>;

void for_each_field(Options& options, auto visit) {
  visit("dtype", options.dtype);
  visit("device", options.device);
  visit("usm_type", options.usm_type);
  visit("sycl_queue", options.sycl_queue);
  visit("order", options.order);
}

void for_each_field(Output& output, auto visit) {
  visit("out", output.out);
  visit("order", output.order);
}

void for_each_field(ReduceOptions& options, auto visit) {
  visit("dtype", options.dtype);
  visit("keepdims", options.keepdims);
  visit("out", options.out);
}

/// A list, a tuple or a number as an array beside `neighbour`, which is an array or None.
nb::object operand_array(std::string_view function, nb::handle data, nb::handle neighbour);

/// The entries of `x[key]`. Lists and NumPy arrays become arrays where `x` is.
std::vector<Index> to_subscript(const Array& x, nb::handle key, std::string_view function);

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
