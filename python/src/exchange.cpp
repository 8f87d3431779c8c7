// Python's side of DLPack, the buffer protocol, and the way to and from NumPy.
#include <dlpack/dlpack.h>
#include "bind.hpp"

namespace usmarray::python {

namespace {

template <class Managed>
struct CapsuleNames {
  static constexpr bool is_legacy = std::same_as<Managed, DLManagedTensor>;
  static constexpr const char* fresh = is_legacy ? "dltensor" : "dltensor_versioned";
  static constexpr const char* used = is_legacy ? "used_dltensor" : "used_dltensor_versioned";
};

/// A consumer renames the capsule. If none did, the tensor is still ours to delete.
template <class Managed>
nb::object to_capsule(Managed* tensor) {
  return nb::steal(PyCapsule_New(tensor, CapsuleNames<Managed>::fresh, [](PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, CapsuleNames<Managed>::fresh)) return;
    const nb::error_scope pending_error;
    delete_dlpack(static_cast<Managed*>(PyCapsule_GetPointer(capsule, CapsuleNames<Managed>::fresh)));
  }));
}

template <class Managed>
Managed* consume(nb::handle capsule) {
  if (!PyCapsule_IsValid(capsule.ptr(), CapsuleNames<Managed>::fresh)) return nullptr;
  auto* tensor = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), CapsuleNames<Managed>::fresh));
  PyCapsule_SetName(capsule.ptr(), CapsuleNames<Managed>::used);
  return tensor;
}

DLManagedTensor known_fields(const DLManagedTensor& tensor) { return tensor; }

/// Another major version may be of any size. The library refuses it by its number.
DLManagedTensorVersioned known_fields(const DLManagedTensorVersioned& tensor) {
  if (tensor.version.major == DLPACK_MAJOR_VERSION) return tensor;
  DLManagedTensorVersioned unknown{};
  unknown.version = tensor.version;
  return unknown;
}

/// A producer's deleter may ask for the GIL, which only this module's frames survive at Python's exit. So the
/// library gets a stand-in for the tensor, whose deleter calls the producer's from here.
template <class Managed>
Managed* guard_deleter(Managed* tensor) {
  auto* stand_in = new Managed{known_fields(*tensor)};
  stand_in->manager_ctx = tensor;
  stand_in->deleter = [](Managed* self) {
    auto* original = static_cast<Managed*>(self->manager_ctx);
    if (original->deleter) drop_with_gil([original] { original->deleter(original); });
    delete self;
  };
  return stand_in;
}

nb::object export_capsule(Array x, Argument stream, Argument max_version, std::optional<DLPackDevice> device,
                          std::optional<bool> copy) {
  ExportOptions options{.device = device, .copy = copy};
  if (const nb::handle given = stream.object();
      given.is_none() || PyLong_Check(given.ptr()) || !nb::hasattr(given, "_get_capsule")) {
    options.stream = stream.as<std::optional<std::int64_t>>();
  } else {  // the memory moves to the consumer's queue
    const auto queue = stream.as<Queue>();
    x = without_gil([&] { return x.to_device(x.device(), queue); });
    options.stream = dlpack_stream(dlpack_device(x), queue);
  }
  const auto version = max_version.as<std::optional<std::vector<std::int64_t>>>();
  if (version && version->size() != 2) max_version.expected("a major and a minor version");
  if (version && version->front() >= 1) return to_capsule(without_gil([&] { return to_dlpack(x, options); }));
  return to_capsule(without_gil([&] { return to_legacy_dlpack(x, options); }));
}

Array import_capsule(Argument given, const void* producer_stream, std::optional<bool> copy,
                     const Options& options) {
  const nb::handle capsule = given.object();
  const auto stream =
      producer_stream ? std::optional{reinterpret_cast<std::intptr_t>(producer_stream)} : std::nullopt;
  const auto adopt = [&](auto* tensor) {
    return without_gil([&] { return from_dlpack(guard_deleter(tensor), options, copy, stream); });
  };
  if (auto* tensor = consume<DLManagedTensorVersioned>(capsule)) return adopt(tensor);
  if (auto* tensor = consume<DLManagedTensor>(capsule)) return adopt(tensor);
  Operation{"from_dlpack"}.fail<ExchangeError>(
      fmt::format("__dlpack__ returned {}, which is no unused DLPack capsule", nb::repr(capsule).c_str()));
}

/// Through the table of C functions that DLPack 1.3 lets a type offer, which spares the 15 µs of PyTorch's
/// `__dlpack__`. Empty for whatever that method should be asked about, failures included.
std::optional<Array> import_directly(Argument given, Argument producer, std::optional<bool> copy,
                                     const Options& options) {
  constexpr const char* table_name = "dlpack_exchange_api";
  const nb::handle capsule = given.object();
  if (!PyCapsule_IsValid(capsule.ptr(), table_name)) return std::nullopt;
  const auto& table = *static_cast<DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), table_name));
  DLManagedTensorVersioned* tensor = nullptr;
  if (table.header.version.major != DLPACK_MAJOR_VERSION ||
      table.managed_tensor_from_py_object_no_sync(producer.object().ptr(), &tensor) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const auto [type, id] = tensor->dl_tensor.device;
  void* stream = nullptr;
  const bool is_ordered =
      type == kDLCPU || (type == kDLCUDA && table.current_work_stream(type, id, &stream) == 0);
  // PyTorch conjugates lazily, and the table ignores that.
  if (!is_ordered || tensor->dl_tensor.dtype.code == kDLComplex) {
    PyErr_Clear();
    delete_dlpack(guard_deleter(tensor));
    return std::nullopt;
  }
  const std::intptr_t number = stream ? reinterpret_cast<std::intptr_t>(stream) : 1;
  return without_gil([&] { return from_dlpack(guard_deleter(tensor), options, copy, number); });
}

std::vector<ForeignStream> find_streams(int gpu) {
  std::vector<ForeignStream> streams;
  with_gil([&] {
    for (const nb::handle pair : hooks.current_streams(gpu))
      streams.push_back({nb::cast<std::intptr_t>(pair[0]), hold(pair[1])});
  });
  return streams;
}

/// In the notation of Python's struct module, which has none for bfloat16.
const char* buffer_format(DType dtype) {
  constexpr std::array<const char*, dtype_count> formats{"?", "b", "h",     "i", "l", "B",  "H", "I",
                                                         "L", "e", nullptr, "f", "d", "Zf", "Zd"};
  return formats[static_cast<int>(dtype)];
}

void check_buffer_request(const Array& x, int request) {
  const auto asks = [&](int flag) { return (request & flag) == flag; };
  const Flags flags = x.flags();
  if (asks(PyBUF_FORMAT) && !buffer_format(x.dtype()))
    throw ExchangeError{"memoryview: there is no format for bfloat16; use to_numpy"};
  if (asks(PyBUF_WRITABLE) && !flags.writeable)
    throw ExchangeError{"memoryview: the array is read-only; use a copy"};
  if (((asks(PyBUF_C_CONTIGUOUS) || !asks(PyBUF_STRIDES)) && !flags.c_contiguous) ||
      (asks(PyBUF_F_CONTIGUOUS) && !flags.f_contiguous) ||
      (asks(PyBUF_ANY_CONTIGUOUS) && !flags.c_contiguous && !flags.f_contiguous)) {
    throw ExchangeError{"memoryview: the array is not contiguous in the order asked for; use a copy"};
  }
}

int get_buffer(PyObject* self, Py_buffer* view, int request) try {
  const auto& x = nb::cast<const Array&>(nb::handle{self});
  if (x.usm_type() == UsmType::device) {
    PyErr_SetString(
        PyExc_TypeError,
        "memoryview: the host cannot see device memory; copy it with to_numpy, or use usm_type=\"shared\"");
    return -1;
  }
  check_buffer_request(x, request);
  auto* memory = new Memory{without_gil([&] { return host_view(x); })};
  const bool with_shape = (request & PyBUF_ND) == PyBUF_ND;
  *view = {.buf = memory->data,
           .obj = Py_NewRef(self),
           .len = x.size() * itemsize(x.dtype()),
           .itemsize = itemsize(x.dtype()),
           .readonly = !memory->writeable,
           .ndim = with_shape ? x.ndim() : 1,
           .format = request & PyBUF_FORMAT ? const_cast<char*>(buffer_format(x.dtype())) : nullptr,
           .shape = with_shape ? memory->shape.data() : nullptr,
           .strides = (request & PyBUF_STRIDES) == PyBUF_STRIDES ? memory->byte_strides.data() : nullptr,
           .suboffsets = nullptr,
           .internal = memory};
  return 0;
} catch (nb::python_error& interruption) {
  interruption.restore();
  return -1;
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_BufferError, error.what());
  return -1;
}

void release_buffer(PyObject*, Py_buffer* view) { delete static_cast<Memory*>(view->internal); }

/// NumPy's array interface for the memory of `x`, with its elements as raw bytes, and what keeps it alive.
std::pair<nb::dict, nb::capsule> host_interface(const Array& x) {
  auto* memory = new Memory{without_gil([&] { return host_view(x); })};
  nb::capsule owner{memory, [](void* held) noexcept { delete static_cast<Memory*>(held); }};
  nb::dict interface;
  interface["version"] = 3;
  interface["data"] = nb::make_tuple(reinterpret_cast<std::uintptr_t>(memory->data), !memory->writeable);
  interface["typestr"] = fmt::format("|V{}", itemsize(x.dtype()));
  interface["shape"] = to_python(memory->shape);
  interface["strides"] = to_python(memory->byte_strides);
  return {interface, owner};
}

}  // namespace

std::vector<PyType_Slot> buffer_slots() {
  return {slot(Py_bf_getbuffer, get_buffer), slot(Py_bf_releasebuffer, release_buffer)};
}

void bind_exchange(nb::module_& module, ArrayClass& array) {
  set_stream_finder(find_streams);
  const Chapter methods{array};
  methods.def(
      "__dlpack__(self, /, *, stream=None, max_version: tuple[int, int] | None = None, "
      "dl_device: tuple[int, int] | None = None, copy=None)",
      export_capsule, "A DLPack capsule. The consumer's stream is made to wait for the work on this array.");
  methods.def("__dlpack_device__(self, /) -> tuple[int, int]", dlpack_device, "DLPack's device type and id.");

  // The parts of asarray, from_dlpack, to_numpy and pickling.
  const Chapter m{module};
  m.def(with_options("_from_array", "x"), [](const Array& x, std::optional<bool> copy,
                                             const Options& options) { return asarray(x, options, copy); });
  m.def(with_options("_from_numpy", "data"),
        [](const Memory& data, std::optional<bool> copy, const Options& options) {
          return asarray(data, options, copy);
        });
  m.def(with_options("_from_capsule", "capsule, stream"), import_capsule);
  m.def(with_options("_from_table", "table, producer") + " -> Array | None", import_directly);
  m.def("_dlpack_stream(source, device) -> int | None", dlpack_stream);
  m.def("_dlpack_request(source, device) -> tuple[int, int] | None", dlpack_request);
  m.def("_copy_to_host(x, destination)", [](const Array& x, const Memory& destination) {
    x.copy_to_host(destination.data, destination.dtype);
  });
  m.def("_placeholder(shape, dtype, device, usm_type)", detail::placeholder);
  module.def("_host_interface", host_interface,
             nb::sig("def _host_interface(x: Array, /) -> tuple[dict[str, Any], object]"));
}

}  // namespace usmarray::python
