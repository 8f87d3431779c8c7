// The parts of the module.
#pragma once

#include "chapter.hpp"

namespace usmarray::python {

using ArrayClass = nb::class_<Array>;

void bind_errors(nb::module_& module);
void bind_devices(nb::module_& module);
ArrayClass bind_array(nb::module_& module);
void bind_exchange(nb::module_& module, ArrayClass& array);
void bind_interfaces(nb::module_& module, ArrayClass& array);
void bind_fuse(nb::module_& module);
void bind_api(nb::module_& module);

// In chapters/.
void bind_creation(const Chapter& m);
void bind_data_types(const Chapter& m);
void bind_elementwise(const Chapter& m);
void bind_indexing(const Chapter& m);
void bind_linear_algebra(const Chapter& m);
void bind_manipulation(const Chapter& m);
void bind_reductions(const Chapter& m);
void bind_searching(const Chapter& m);
void bind_sets(const Chapter& m);
void bind_sorting(const Chapter& m);
void bind_statistics(const Chapter& m);
void bind_utility(const Chapter& m);

/// The signature of a part of `asarray`: its own parameters, and then `copy` and the fields of Options.
inline std::string with_options(const std::string& name, const std::string& parameters) {
  return name + "(" + parameters +
         ", copy, dtype=None, device=None, usm_type=None, sycl_queue=None, order='K')";
}

/// `result`, or `out` once it holds `result`.
inline Array into(const std::optional<Array>& out, const Array& result) {
  if (!out) return result;
  Operation{"out", out, result}.check_output(*out, result.shape(), result.dtype());
  out->set({ellipsis}, result);
  return *out;
}

/// Throws TypeError unless `casting` allows the cast.
inline void check_cast(DType from, DType to, Casting casting) {
  using enum Casting;
  const auto refuse = [&](std::string_view why) {
    Operation{"cast"}.fail<TypeError>(
        fmt::format("going from {} to {} {}; use astype first", to_string(from), to_string(to), why));
  };
  if (casting == unsafe || from == to) return;
  if (!detail::casts_within_kind(from, to)) refuse("changes the kind of number");
  if (casting == safe && !can_cast(from, to)) refuse("is not 'safe'");
  if (casting == equiv || casting == no) refuse("is a cast, which 'no' and 'equiv' forbid");
}

/// The operand in `dtype`, if that is given. A Python number adapts by itself, but for an unsafe cast.
inline Operand cast_by_rule(const Operand& x, std::optional<DType> dtype,
                            Casting casting = Casting::same_kind) {
  const std::optional<DType> own = x.array() ? x.array()->dtype() : x.scalar()->dtype();
  if (!dtype || (!own && casting != Casting::unsafe)) return x;
  if (own) check_cast(*own, *dtype, casting);
  return x.array() ? Operand{astype(*x.array(), *dtype, false)} : x.scalar()->typed(*dtype);
}

/// The mask that NumPy's `where=` stands for, unless it is True.
inline std::optional<Array> mask_of(const Operand& where, const Array& beside) {
  if (where.array() && where.array()->dtype() != bool_)
    Operation{"where"}.fail<TypeError>(
        fmt::format("where is {}; give an array of bool", to_string(where.array()->dtype())));
  if (where.array()) return *where.array();
  return where.scalar()->to_complex() != 0.0
             ? std::nullopt
             : std::optional{zeros({}, {bool_, beside.device(), beside.usm_type()})};
}

/// Sets the Python exception that stands for `error`.
void set_error(const Error& error) noexcept;

/// For a function that Python calls directly. Returns the result of `body`, or null once an exception is set.
PyObject* with_python_errors(auto body) {
  try {
    return nb::object{body()}.release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

// The slots of Array's type. Python calls them in a fraction of the time that it takes for a method.
std::vector<PyType_Slot> operator_slots();
std::vector<PyType_Slot> buffer_slots();

template <class Result, class... Parameters>
PyType_Slot slot(int number, Result (*function)(Parameters...)) {
  return {number, reinterpret_cast<void*>(function)};
}

/// The array of an object of that type.
inline const Array& self_of(PyObject* object) {
  if (const Array* x = as_array(object)) return *x;
  throw TypeError{"Array: this object was never initialised; make arrays with asarray"};
}

}  // namespace usmarray::python
