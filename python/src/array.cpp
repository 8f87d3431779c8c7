// The Array class, apart from its operators and the exchange protocols.
#include <algorithm>

#include "bind.hpp"

namespace usmarray::python {

namespace {

nb::object item(const Array& x) {
  return to_python(without_gil([&] { return x.item(); }));
}

/// The element of `x` as the built-in `type`, which can hold dtypes up to the kind `widest`.
auto converter(const char* name, PyTypeObject* type, Kind widest) {
  return [=](const Array& x) {
    if (x.ndim() != 0 || kind(x.dtype()) > widest) {
      throw TypeError{
          fmt::format("{}: cannot convert {} of shape {}; it takes a 0-dimensional array that is not {}",
                      name, to_string(x.dtype()), nb::str(to_python(x.shape())).c_str(),
                      widest == Kind::integer ? "floating" : "of a wider kind")};
    }
    return nb::handle{type}(item(x));
  };
}

std::int64_t length(const Array& x) {
  if (x.ndim() == 0)
    throw TypeError{"__len__: a 0-dimensional array has no length; use item() for its element"};
  return x.shape()[0];
}

/// An element is a copy, as NumPy's scalars are, so that `x[0], x[1] = x[1], x[0]` swaps.
Array get_item(const Array& x, nb::handle key) {
  const std::vector<Index> subscript = to_subscript(x, key, "__getitem__");
  const bool is_element =
      std::ssize(subscript) == x.ndim() && std::ranges::all_of(subscript, [](const Index& index) {
        return std::holds_alternative<std::int64_t>(index);
      });
  const auto is_array = [](const Index& index) { return std::holds_alternative<Array>(index); };
  if (!is_element && std::ranges::none_of(subscript, is_array)) return x[subscript];
  return without_gil([&] { return is_element ? copy(x[subscript]) : x[subscript]; });
}

void set_item(const Array& x, nb::handle key, nb::handle value) {
  const std::vector<Index> subscript = to_subscript(x, key, "__setitem__");
  std::optional<Operand> operand = Argument{value, "__setitem__"}.try_operand();
  if (!operand)
    operand = nb::cast<Array>(call_as("__setitem__", hooks.assigned_array, nb::make_tuple(value, x)));
  without_gil([&] { x.set(subscript, *operand); });
}

std::vector<PyType_Slot> type_slots() {
  std::vector<PyType_Slot> slots = operator_slots();
  std::ranges::copy(buffer_slots(), std::back_inserter(slots));
  const auto get = [](PyObject* self, PyObject* key) {
    return with_python_errors([&] { return nb::cast(get_item(self_of(self), key)); });
  };
  const auto set = [](PyObject* self, PyObject* key, PyObject* value) {
    const nb::object done = nb::steal(with_python_errors([&] {
      if (!value) throw ValueError{"__delitem__: an array keeps its size; make a shorter one with delete"};
      set_item(self_of(self), key, value);
      return nb::none();
    }));
    return done ? 0 : -1;
  };
  // With this one, Python counts an array as a sequence.
  const auto get_at = [](PyObject* self, Py_ssize_t index) {
    return PyObject_GetItem(self, nb::int_{index}.ptr());
  };
  slots.insert(slots.end(),
               {slot(Py_mp_subscript, +get), slot(Py_mp_ass_subscript, +set), slot(Py_sq_item, +get_at), {}});
  return slots;
}

Array to_device(const Array& x, const Device& device, Argument stream) {
  const auto move = [&](const auto&... on) {
    return without_gil([&] { return x.to_device(device, on...); });
  };
  if (stream.object().is_none()) return move();
  return PyIndex_Check(stream.object().ptr()) ? move(stream.as<std::int64_t>()) : move(stream.as<Queue>());
}

/// The flags of one Python object, through which it can be made read-only.
struct BoundFlags : Flags {
  nb::object array;
};

void set_writeable(Array& x, bool writeable) { x = detail::with_writeable(x, writeable); }

/// A property whose setter assigns to the view that it gives.
void bind_part(ArrayClass& array, const char* name, Array (*part)(const Array&)) {
  array.def_prop_rw(
      name, part, [part](const Array& x, nb::handle value) { set_item(part(x), nb::ellipsis{}, value); },
      nb::for_setter(nb::sig((std::string{"def "} + name + "(self, value: Any, /) -> None").c_str())));
}

void bind_properties(ArrayClass& array) {
  array.def_prop_ro("dtype", &Array::dtype)
      .def_prop_ro(
          "shape", [](const Array& x) { return to_python(x.shape()); },
          nb::sig("def shape(self) -> tuple[int, ...]"))
      .def_prop_ro(
          "strides", [](const Array& x) { return to_python(x.strides()); },
          nb::sig("def strides(self) -> tuple[int, ...]"), "The step along each axis, in elements.")
      .def_prop_ro("ndim", &Array::ndim)
      .def_prop_ro("size", &Array::size)
      .def_prop_ro("itemsize", [](const Array& x) { return itemsize(x.dtype()); })
      .def_prop_ro("nbytes", [](const Array& x) { return x.size() * itemsize(x.dtype()); })
      .def_prop_ro("flags",
                   [](nb::pointer_and_handle<Array> x) { return BoundFlags{x.p->flags(), nb::borrow(x.h)}; })
      .def_prop_ro("base", detail::base_of,
                   "None, or for a view a vector over the whole block of memory that it lies in.")
      .def_prop_ro("device", [](const Array& x) { return x.device(); })
      .def_prop_ro("sycl_queue", &Array::sycl_queue)
      .def_prop_ro(
          "usm_type", [](const Array& x) { return to_string(x.usm_type()); },
          nb::sig("def usm_type(self) -> UsmType"))
      .def_prop_ro(
          "data_ptr", [](const Array& x) { return reinterpret_cast<std::uintptr_t>(x.data_ptr()); },
          "The address of the element at index zero.")
      .def_prop_ro(
          "T", [](const Array& x) { return permute_dims(x, {}); }, "A view with the axes reversed.")
      .def_prop_ro("mT", &matrix_transpose, "A view with the last two axes swapped.");
  bind_part(array, "real", real);
  bind_part(array, "imag", imag);
}

void bind_conversions(ArrayClass& array) {
  array.def("__int__", converter("__int__", &PyLong_Type, Kind::real), nb::sig("def __int__(self, /) -> int"))
      .def("__float__", converter("__float__", &PyFloat_Type, Kind::real),
           nb::sig("def __float__(self, /) -> float"))
      .def("__complex__", converter("__complex__", &PyComplex_Type, Kind::complex),
           nb::sig("def __complex__(self, /) -> complex"))
      .def(
          "__index__",
          [convert = converter("__index__", &PyLong_Type, Kind::integer)](const Array& x) {
            if (x.dtype() == bool_)
              throw TypeError{"__index__: a bool is not an index; cast it to an integer dtype"};
            return convert(x);
          },
          nb::sig("def __index__(self, /) -> int"))
      .def("__bool__", [](const Array& x) {
        if (x.size() != 1)
          throw ValueError{
              fmt::format("__bool__: the truth of {} elements is ambiguous; use any or all", x.size())};
        return static_cast<bool>(nb::bool_{item(x)});
      });
}

}  // namespace

ArrayClass bind_array(nb::module_& module) {
  nb::class_<BoundFlags>{module, "Flags", "How an array lies in memory, and whether it may be written."}
      .def_prop_rw(
          "writeable", [](const BoundFlags& flags) { return flags.writeable; },
          [](BoundFlags& flags, bool writeable) {
            set_writeable(nb::cast<Array&>(flags.array), writeable);
            flags.writeable = writeable;
          })
      .def("__getitem__",
           [](const BoundFlags& flags, const nb::str& name) {
             const int choice = Argument{name, "flags"}.choose(
                 "flag", {"C", "C_CONTIGUOUS", "F", "F_CONTIGUOUS", "W", "WRITEABLE"});
             return std::array{flags.c_contiguous, flags.f_contiguous, flags.writeable}[choice / 2];
           })
      .def_ro("contiguous", &BoundFlags::c_contiguous)
      .def_ro("c_contiguous", &BoundFlags::c_contiguous)
      .def_ro("f_contiguous", &BoundFlags::f_contiguous)
      .def(
          "__eq__",
          [](const BoundFlags& a, const BoundFlags& b) { return static_cast<const Flags&>(a) == b; },
          nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__",
           [](const BoundFlags& flags) {
             return flags.writeable + 2 * flags.c_contiguous + 4 * flags.f_contiguous;
           })
      .def("__repr__", [](const BoundFlags& flags) {
        return nb::str("Flags(writeable={}, c_contiguous={}, f_contiguous={})")
            .format(flags.writeable, flags.c_contiguous, flags.f_contiguous);
      });

  ArrayClass array{
      module,
      "Array",
      nb::type_slots(type_slots().data()),
      nb::is_weak_referenceable(),
      nb::sig("class Array(Methods)"),  // for the stub; the package copies those methods in
      R"(A strided array in unified shared memory, also named `ndarray`. Make one with asarray or a creation function.

The constructor makes an empty one, or a view of the memory of `buffer`, with `offset` and `strides` in elements.)"};
  array.def(
      "__init__",
      [](Array* self, const nb::args& args, const nb::kwargs& kwargs) {
        new (self) Array{nb::cast<Array>(call_as("ndarray", hooks.construct, args, kwargs))};
      },
      nb::sig("def __init__(self, shape: Ints, dtype: DTypeLike | None = None, buffer: Any = None, offset: "
              "int = 0, strides: Ints | None = None, order: Order | None = None) -> None"));
  bind_properties(array);
  bind_conversions(array);
  array.def("__len__", length)
      .def(
          "__iter__",
          [](nb::pointer_and_handle<Array> x) {
            return nb::builtins()["map"](x.h.attr("__getitem__"), nb::builtins()["range"](length(*x.p)));
          },
          nb::sig("def __iter__(self, /) -> Iterator[Array]"))
      .def(
          "__contains__",
          [](const Array& x, nb::handle value) {
            const auto operand = Argument{value, "__contains__"}.as<Operand>();
            return without_gil([&] { return std::get<bool>(any(x == operand).item().value()); });
          },
          nb::arg().none())
      .def("__copy__", [](const Array& x) { return without_gil([&] { return copy(x); }); })
      .def("__deepcopy__", [](const Array& x, nb::handle) { return without_gil([&] { return copy(x); }); });
  const Chapter methods{array};
  methods.def(
      "item(self, /, *index: int | tuple[int, ...]) -> Any",
      [](Argument x, Argument rest) {
        const auto given = nb::borrow<nb::list>(rest.object());
        const auto whole = x.as<Array>();
        std::vector<Index> index;
        for (const nb::handle each : given)
          std::ranges::copy(Argument{each, "item"}.as<Shape>(), std::back_inserter(index));
        return item(given.empty() ? whole : (index.size() == 1 ? reshape(whole, {-1}) : whole)[index]);
      },
      "The only element, or that at a flat index or at an index for each axis, as a Python number.");
  methods.def(
      "astype(self, /, dtype, order='K', casting='unsafe', *, copy=True)",
      [](const Array& x, DType dtype, Order order, Casting casting, bool copy) {
        check_cast(x.dtype(), dtype, casting);
        // An empty array has no imaginary part to lose, as Dask expects.
        const Array source = x.size() == 0 && kind(dtype) != Kind::complex ? real(x) : x;
        return astype(source, dtype, copy, {.order = order});
      },
      "The array cast to `dtype`; with `copy` False, itself if nothing would change.");
  methods.def(
      "reshape(self, /, *shape: Ints, order: Literal['C', 'F'] = 'C', copy=None)",
      [](const Array& x, Argument extents, Order order, std::optional<bool> copy) {
        const auto given = nb::borrow<nb::list>(extents.object());
        const auto shape = (given.size() == 1 ? Argument{given[0], "reshape"} : extents).as<Shape>();
        return without_gil([&] { return reshape(x, shape, copy, order); });
      },
      "The array in a new shape, given as a sequence or one extent at a time.");
  methods.def("to_device(self, device, /, *, stream: Queue | int | None = None)", to_device,
              "The same memory if device is on the same hardware and context, else a copy.\n\n"
              "The move is queued on stream: a Queue, or a CUDA stream as DLPack numbers them.");
  array.attr("__hash__") = nb::none();
  return array;
}

}  // namespace usmarray::python
