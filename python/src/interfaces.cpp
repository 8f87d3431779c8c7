// __cuda_array_interface__, __sycl_usm_array_interface__, and the capsules in which SYCL objects travel.
#include <algorithm>

#include "bind.hpp"

namespace usmarray::python {
namespace {

constexpr const char* queue_capsule = "SyclQueueRef";
constexpr const char* context_capsule = "SyclContextRef";

nb::object export_queue(const Queue& queue) {
  // A consumer copies the queue and renames the capsule, so the queue is ours to delete under any name.
  return nb::steal(PyCapsule_New(new_queue_handle(queue), queue_capsule, [](PyObject* capsule) {
    delete_queue_handle(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
  }));
}

/// The queue in a capsule, or the device of its context that holds `address`.
Device from_capsule(nb::handle capsule, std::optional<std::uintptr_t> address) {
  const auto open = [&](const char* name, const char* used) {
    void* handle = PyCapsule_GetPointer(capsule.ptr(), name);
    PyCapsule_SetName(capsule.ptr(), used);
    return handle;
  };
  if (PyCapsule_IsValid(capsule.ptr(), queue_capsule))
    return queue_from_handle(open(queue_capsule, "used_SyclQueueRef"));
  if (address && PyCapsule_IsValid(capsule.ptr(), context_capsule))
    return device_from_handle(open(context_capsule, "used_SyclContextRef"),
                              reinterpret_cast<void*>(*address));
  throw ValueError{
      fmt::format("Queue: {} is no unused capsule named {}", nb::repr(capsule).c_str(), queue_capsule)};
}

/// The entries that the two interfaces share. They have no name for bfloat16.
nb::dict describe(const Array& x, const char* attribute, int version) {
  if (x.dtype() == bfloat16)
    throw nb::attribute_error(fmt::format("{}: it cannot describe bfloat16; use DLPack", attribute).c_str());
  nb::dict interface;
  interface["version"] = version;
  interface["shape"] = to_python(x.shape());
  interface["typestr"] = nb::cast(x.dtype()).attr("str");
  interface["data"] = nb::make_tuple(reinterpret_cast<std::uintptr_t>(x.data_ptr()), !x.flags().writeable);
  return interface;
}

nb::dict cuda_interface(const Array& x) {
  nb::dict interface = describe(x, "__cuda_array_interface__", 3);
  const auto stream = without_gil([&] { return lend_to_cuda(x); });
  if (!stream)
    throw nb::attribute_error("__cuda_array_interface__: the array is not in the memory of an NVIDIA GPU");
  Strides strides = x.strides();
  for (std::int64_t& stride : strides) stride *= itemsize(x.dtype());
  interface["strides"] = x.flags().c_contiguous ? nb::none() : nb::object{to_python(strides)};
  interface["stream"] = *stream;
  if (x.size() == 0) {
    interface["data"] = nb::make_tuple(0, !x.flags().writeable);
  } else if (!x.flags().c_contiguous && std::ranges::min(strides) < 0) {
    // PyTorch would abort the process, but it refuses what is read-only. Nothing here could own a copy.
    interface["data"] = nb::make_tuple(reinterpret_cast<std::uintptr_t>(x.data_ptr()), true);
  }
  return interface;
}

nb::dict sycl_interface(const Array& x) {
  nb::dict interface = describe(x, "__sycl_usm_array_interface__", 1);
  if (!without_gil([&] { return lend_to_sycl(x); })) {
    throw nb::attribute_error(
        "__sycl_usm_array_interface__: the array is in ordinary host memory; copy it into USM");
  }
  // dpctl wants the pointer below every element.
  const std::int64_t offset = x.size() == 0 ? 0 : x.offset();
  const auto start = reinterpret_cast<std::uintptr_t>(x.data_ptr()) - x.offset() * itemsize(x.dtype());
  interface["data"] = nb::make_tuple(start, !x.flags().writeable);
  interface["offset"] = offset;
  interface["strides"] = to_python(x.strides());
  interface["syclobj"] = x.sycl_queue();
  return interface;
}

}  // namespace

void bind_interfaces(nb::module_& module, ArrayClass& array) {
  array
      .def_prop_ro("__cuda_array_interface__", cuda_interface,
                   nb::sig("def __cuda_array_interface__(self) -> dict[str, Any]"))
      .def_prop_ro("__sycl_usm_array_interface__", sycl_interface,
                   nb::sig("def __sycl_usm_array_interface__(self) -> dict[str, Any]"));
  nb::borrow<nb::class_<Queue>>(nb::type<Queue>()).def("_get_capsule", export_queue);
  module.def("_device_from_capsule", from_capsule, nb::arg(), nb::arg().none());
  const Chapter m{module};
  m.def(with_options("_from_cuda", "memory, stream"),
        [](const Memory& memory, std::optional<std::intptr_t> stream, std::optional<bool> copy,
           const Options& options) {
          return from_cuda(memory, stream, options, copy,
                           true);  // the interface obliges the owner to keep the stream
        });
  m.def(with_options("_from_usm", "memory, home, queue"),
        [](const Memory& memory, const Device& home, const void* queue, std::optional<bool> copy,
           const Options& options) { return from_usm(memory, home, options, copy, queue); });
}

}  // namespace usmarray::python
