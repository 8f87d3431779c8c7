#include "convert.hpp"

#include <fmt/ranges.h>
#include <nanobind/stl/complex.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace usmarray::python {
namespace {

NumPy import_numpy() {
  const nb::module_ module = nb::module_::import_("numpy");
  const auto keep = [](nb::object object) { return object.release(); };
  NumPy result{keep(module.attr("dtype")),
               keep(module.attr("generic")),
               keep(module.attr("integer")),
               keep(module.attr("ndarray")),
               {}};
  const bool has_bfloat16 = !nb::module_::import_("importlib.util").attr("find_spec")("ml_dtypes").is_none();
  if (has_bfloat16) nb::module_::import_("ml_dtypes");  // which registers the name
  for (int i = 0; i < dtype_count; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (dtype != bfloat16 || has_bfloat16) result.dtypes[i] = keep(result.dtype(to_string(dtype)));
  }
  return result;
}

template <class Exception, class... Args>
[[noreturn]] void fail(std::string_view function, fmt::format_string<Args...> text, Args&&... args) {
  Operation{function}.fail<Exception>(fmt::format(text, std::forward<Args>(args)...));
}

std::string brief_repr(nb::handle object) {
  return nb::cast<std::string>(nb::module_::import_("reprlib").attr("repr")(object));
}

Scalar integer_scalar(nb::handle integer) {
  int beyond = 0;
  const std::int64_t small = PyLong_AsLongLongAndOverflow(integer.ptr(), &beyond);
  if (beyond == 0) return small;
  if (std::uint64_t large = 0; nb::try_cast(integer, large)) return large;
  double rounded = 0;
  return Scalar{Scalar::Huge{nb::try_cast(integer, rounded) ? rounded : beyond * HUGE_VAL}};
}

/// Clamped to 64 bits, which is beyond every axis.
std::int64_t clamped_index(nb::handle object) {
  const Py_ssize_t index = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (index == -1 && PyErr_Occurred()) throw nb::python_error{};
  return index;
}

/// Its bounds are clamped to 64 bits.
Slice to_slice(nb::handle slice, std::string_view function) {
  Py_ssize_t start = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 0;
  if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) == 0) return {start, stop, step};
  nb::python_error error;
  for (const char* name : {"start", "stop", "step"}) {
    const nb::object bound = slice.attr(name);
    if (!bound.is_none() && !PyIndex_Check(bound.ptr()))
      Argument{bound, function}.expected("an integer or None in a slice");
  }
  if (error.matches(PyExc_ValueError)) return {.step = 0};  // which the library refuses in its own words
  throw std::move(error);
}

Index to_index(const Array& x, nb::handle entry, std::string_view function) {
  if (std::int64_t index = 0; PyLong_CheckExact(entry.ptr()) && nb::try_cast(entry, index)) return index;
  if (entry.is_none()) return newaxis;
  if (entry.is(nb::ellipsis{})) return ellipsis;
  if (nb::isinstance<nb::slice>(entry)) return to_slice(entry, function);
  if (const Array* array = as_array(entry)) return *array;
  const bool is_data = nb::isinstance<nb::list>(entry) || nb::isinstance<nb::tuple>(entry) ||
                       nb::isinstance<nb::bool_>(entry) || nb::isinstance(entry, numpy().ndarray) ||
                       nb::isinstance(entry, numpy().dtypes[0].attr("type")) ||
                       entry.type().is(&PyRange_Type);
  if (is_data) return nb::cast<Array>(call_as(function, hooks.index_array, nb::make_tuple(entry, x)));
  if (PyIndex_Check(entry.ptr())) {
    if (const std::int64_t index = clamped_index(entry);
        entry.equal(nb::int_{index}) || !PyLong_Check(entry.ptr()))
      return index;
    fail<IndexError>(function, "index {} is out of bounds for any axis", brief_repr(entry));
  }
  fail<IndexError>(function,
                   "{} is not an index; use integers, slices, ..., None, or integer or boolean arrays",
                   brief_repr(entry));
}

}  // namespace

const Array* as_array(nb::handle object) {
  static auto* const type = reinterpret_cast<PyTypeObject*>(nb::type<Array>().ptr());
  return PyObject_TypeCheck(object.ptr(), type) && nb::inst_ready(object) ? nb::inst_ptr<Array>(object)
                                                                          : nullptr;
}

const NumPy& numpy() {
  static const NumPy objects = import_numpy();
  return objects;
}

nb::object call_as(std::string_view name, nb::handle function, const nb::tuple& args,
                   const nb::dict& kwargs) {
  const detail::ErrorName blamed{name};
  if (PyObject* result = PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr())) return nb::steal(result);
  nb::python_error error;
  const std::array about_arguments{PyExc_IndexError, PyExc_OverflowError, PyExc_TypeError, PyExc_ValueError};
  if (std::ranges::any_of(about_arguments, [&](PyObject* type) { return error.matches(type); })) {
    const nb::str text{error.value()};
    const auto prefixes =
        nb::make_tuple(fmt::format("{}: ", blamed.outermost()), fmt::format("{}() ", blamed.outermost()));
    if (!nb::cast<bool>(text.attr("startswith")(prefixes)))
      error.value().attr("args") = nb::make_tuple(prefixes[0] + text);
  }
  throw std::move(error);
}

std::shared_ptr<void> hold(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) { drop_with_gil([held] { Py_DECREF(held); }); }};
}

void Argument::expected(std::string_view what) const {
  fail<TypeError>(function_, "expected {}, but got {} of type {}{}", what, brief_repr(object_),
                  nb::type_name(object_.type()).c_str(),
                  is_host_data() && what.starts_with("an array") ? "; convert it with asarray" : "");
}

bool Argument::is_host_data() const {
  return is_sequence() || PyObject_CheckBuffer(object_.ptr()) ||
         nb::isinstance(object_, nb::module_::import_("numbers").attr("Number"));
}

bool Argument::is_number() const {
  PyObject* object = object_.ptr();
  return PyFloat_Check(object) || PyLong_Check(object) || PyComplex_Check(object) ||
         nb::isinstance(object_, numpy().generic);
}

nb::object operand_array(std::string_view function, nb::handle data, nb::handle neighbour) {
  return call_as(function, hooks.operand_array, nb::make_tuple(data, neighbour));
}

bool Argument::is_sequence() const {
  return nb::isinstance<nb::tuple>(object_) || nb::isinstance<nb::list>(object_) ||
         object_.type().is(&PyRange_Type);
}

/// Stops the conversion of a range, which may have more items than fit in memory.
void Argument::check_count(std::size_t integers) const {
  if (integers > 1 << 16)
    fail<ValueError>(function_, "{} is too long; an array has at most {} axes", brief_repr(object_),
                     max_ndim);
}

std::optional<Scalar> Argument::try_scalar() const {
  PyObject* object = object_.ptr();
  const bool is_builtin = PyFloat_CheckExact(object) || PyLong_CheckExact(object);
  if (!is_builtin && nb::isinstance(object_, numpy().generic)) {
    const DType dtype = Argument{object_.attr("dtype"), function_}.as<DType>();
    return Argument{object_.attr("item")(), function_}.as<Scalar>().typed(dtype);
  }
  if (PyBool_Check(object)) return object == Py_True;
  if (PyLong_Check(object)) return integer_scalar(object_);
  if (PyFloat_Check(object)) return PyFloat_AsDouble(object);
  if (PyComplex_Check(object)) return nb::cast<std::complex<double>>(object_);
  return std::nullopt;
}

std::optional<Operand> Argument::try_operand() const {
  if (const Array* array = as_array(object_)) return *array;
  return try_scalar();
}

Array Argument::to(To<Array>) const {
  if (const Array* array = as_array(object_)) return *array;
  expected("an array");
}

Operand Argument::to(To<Operand>) const {
  if (auto operand = try_operand()) return std::move(*operand);
  expected("an array or a number");
}

Scalar Argument::to(To<Scalar>) const {
  const std::optional<Operand> operand = try_operand();
  if (!operand || (operand->array() && operand->array()->ndim() > 0)) expected("a number");
  return operand->scalar() ? *operand->scalar() : without_gil([&] { return operand->array()->item(); });
}

DType Argument::to(To<DType>) const {
  const auto& known = numpy().dtypes;
  const auto find = [&](nb::handle dtype) { return std::ranges::find(known, dtype.ptr(), &nb::handle::ptr); };
  auto found = find(object_);
  if (found == known.end()) {
    const nb::object dtype =
        nb::steal(PyObject_CallFunctionObjArgs(numpy().dtype.ptr(), object_.ptr(), nullptr));
    PyErr_Clear();
    if (!dtype || object_.is_none()) expected("a dtype");
    found = find(dtype);
    if (found == known.end())
      found = std::ranges::find_if(known, [&](nb::handle each) { return each && each.equal(dtype); });
    if (found == known.end()) {
      fail<TypeError>(function_,
                      "dtype {} is not supported; use bool, or an integer, floating or complex dtype "
                      "of up to 64 bits a part",
                      nb::str(dtype).c_str());
    }
  }
  return static_cast<DType>(found - known.begin());
}

Device Argument::to(To<Device>) const {
  if (nb::isinstance<Device>(object_)) return nb::cast<Device>(object_);
  if (nb::isinstance<Queue>(object_)) return nb::cast<Queue>(object_);
  if (std::string text; nb::isinstance<nb::str>(object_)) {
    if (!nb::try_cast(object_, text)) text = brief_repr(object_);  // it has no UTF-8
    return without_gil([&] { return Device{text}; });              // the first use starts the driver
  }
  const nb::object foreign = hooks.foreign_device(object_);
  if (foreign.is_none()) expected("a Device, a Queue, one of dpctl's, or a string such as \"gpu:0\"");
  return nb::cast<Device>(foreign);
}

Queue Argument::to(To<Queue>) const {
  if (!nb::hasattr(object_, "_get_capsule")) expected("a Queue, or one of dpctl's");
  return as<Device>().queue();
}

Axes Argument::to(To<Axes>) const {
  return object_.is_none() ? Axes{} : Axes{as<std::vector<std::int64_t>>()};
}

bool Argument::to(To<bool>) const {
  const bool is_element = nb::isinstance<Array>(object_) && nb::cast<const Array&>(object_).ndim() == 0;
  const std::optional<Scalar> scalar = is_element ? as<Scalar>() : try_scalar();
  if (!scalar || scalar->kind() > Kind::integer) expected("True or False");
  return scalar->to_complex() != 0.0;
}

double Argument::to(To<double>) const {
  const auto scalar = as<Scalar>();
  if (scalar.kind() == Kind::complex) expected("a real number");
  return scalar.to_complex().real();
}

std::int64_t Argument::to(To<std::int64_t>) const {
  const nb::object integer = nb::steal(PyBool_Check(object_.ptr()) ? nullptr : PyNumber_Index(object_.ptr()));
  if (!integer && PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError)) throw nb::python_error{};
  PyErr_Clear();
  if (!integer) expected("an integer");
  std::int64_t value = 0;
  if (!nb::try_cast(integer, value))
    fail<ValueError>(function_, "{} is too large; it must fit in 64 bits", brief_repr(integer));
  return value;
}

Clamped Argument::to(To<Clamped>) const {
  const bool is_integer = PyLong_CheckExact(object_.ptr()) || nb::isinstance(object_, numpy().integer);
  return {is_integer ? clamped_index(object_) : as<std::int64_t>()};
}

detail::RangeBound Argument::to(To<detail::RangeBound>) const {
  const auto number = as<Scalar>();
  if (number.kind() > Kind::integer || std::abs(number.to_complex().real()) >= 0x1p120) return {number, {}};
  const nb::int_ integer{PyLong_Check(object_.ptr()) ? nb::borrow(object_) : to_python(number)};
  const __int128 high = nb::cast<std::int64_t>(integer >> nb::int_{64});
  return {number, high << 64 | PyLong_AsUnsignedLongLongMask(integer.ptr())};
}

std::array<Output, 2> Argument::to(To<std::array<Output, 2>>) const {
  if (object_.is_none()) return {};
  if (!nb::isinstance<nb::tuple>(object_) || nb::len(object_) != 2) expected("a tuple of two outputs");
  const auto outputs = as<std::vector<std::optional<Array>>>();
  return {Output{outputs[0]}, Output{outputs[1]}};
}

/// From a NumPy array, or from the package's Memory.
Memory Argument::to(To<Memory>) const {
  const auto field = [&]<class T>(const char* name, To<T>) {
    return Argument{object_.attr(name), function_}.as<T>();
  };
  const DType dtype = field("dtype", To<DType>{});
  if (nb::isinstance(object_, numpy().ndarray)) {
    // Asking for no format lets NumPy export bfloat16 too. It does not move memory that has other references.
    Py_buffer view;
    if (PyObject_GetBuffer(object_.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error{};
    const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> release{&view, PyBuffer_Release};
    return {view.buf,
            dtype,
            {view.shape, view.shape + view.ndim},
            {view.strides, view.strides + view.ndim},
            !view.readonly,
            hold(object_)};
  }
  const Shape shape = field("shape", To<Shape>{});
  const auto strides = field("byte_strides", To<std::optional<Strides>>{});
  return {reinterpret_cast<void*>(field("address", To<std::int64_t>{})),
          dtype,
          shape,
          strides ? *strides : c_strides(shape, itemsize(dtype)),
          field("writeable", To<bool>{}),
          hold(object_.attr("owner"))};
}

DLPackDevice Argument::to(To<DLPackDevice>) const {
  const auto pair = as<std::vector<std::int64_t>>();
  if (pair.size() != 2 || !std::in_range<int>(pair[0]) || !std::in_range<int>(pair[1]))
    expected("a DLPack device type and id");
  return {static_cast<int>(pair[0]), static_cast<int>(pair[1])};
}

const void* Argument::to(To<const void*>) const {
  if (PyLong_Check(object_.ptr())) return PyLong_AsVoidPtr(object_.ptr());
  for (const char* name : {"SyclQueueRef", "used_SyclQueueRef"}) {
    if (PyCapsule_IsValid(object_.ptr(), name)) return PyCapsule_GetPointer(object_.ptr(), name);
  }
  return nullptr;
}

int Argument::choose(std::string_view parameter, std::initializer_list<std::string_view> names) const {
  std::string_view given;
  const auto* found = nb::try_cast(object_, given) ? std::ranges::find(names, given) : names.end();
  if (found == names.end())
    fail<ValueError>(function_, "{} is {}; use one of '{}'", parameter, brief_repr(object_),
                     fmt::join(names.begin(), names.end(), "', '"));
  return static_cast<int>(found - names.begin());
}

UsmType Argument::to(To<UsmType>) const {
  return static_cast<UsmType>(choose("usm_type", {"device", "shared", "host"}));
}
Order Argument::to(To<Order>) const { return static_cast<Order>(choose("order", {"C", "F", "A", "K"})); }
IndexMode Argument::to(To<IndexMode>) const {
  return static_cast<IndexMode>(choose("mode", {"raise", "clip", "wrap"}));
}
Indexing Argument::to(To<Indexing>) const { return static_cast<Indexing>(choose("indexing", {"xy", "ij"})); }
Side Argument::to(To<Side>) const { return static_cast<Side>(choose("side", {"left", "right"})); }
SortKind Argument::to(To<SortKind>) const {
  return static_cast<SortKind>(choose("kind", {"quicksort", "mergesort", "heapsort", "stable"}));
}
Casting Argument::to(To<Casting>) const {
  return static_cast<Casting>(choose("casting", {"same_kind", "unsafe", "safe", "equiv", "no"}));
}

std::vector<Index> to_subscript(const Array& x, nb::handle key, std::string_view function) {
  const bool is_tuple = nb::isinstance<nb::tuple>(key);
  std::vector<Index> subscript(is_tuple ? PyTuple_Size(key.ptr()) : 1);
  for (Py_ssize_t i = 0; Index& index : subscript)
    index = to_index(x, is_tuple ? PyTuple_GetItem(key.ptr(), i++) : key.ptr(), function);
  return subscript;
}

nb::object to_python(const Scalar& scalar) {
  return std::visit(
      []<class T>(T value) {
        if constexpr (std::same_as<T, Scalar::Huge>) {
          return nb::steal(PyLong_FromDouble(value.value));
        } else {
          return nb::cast(value);
        }
      },
      scalar.value());
}

nb::tuple to_python(const Shape& shape) { return nb::tuple{nb::cast(shape)}; }

}  // namespace usmarray::python
