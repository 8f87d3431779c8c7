#include <nanobind/operators.h>

#include <usmarray/vendor.hpp>

#include "bind.hpp"

namespace usmarray::python {

using namespace nb::literals;

namespace {

/// Two objects of class T are equal when they stand for the same queue.
template <class T>
void compare_by_queue(nb::class_<T>& type) {
  // NOLINTNEXTLINE(misc-redundant-expression)
  type.def(nb::self == nb::self, nb::sig("def __eq__(self, other: object, /) -> bool"));
  type.def("__hash__", [](const T& self) { return std::hash<Device>{}(self); });
}

/// A ContextVar, and so local to a thread or a task. It holds a Placement in a capsule.
nb::handle defaults_variable;

Placement find_defaults() {
  Placement found;
  if (!PyGILState_GetThisThreadState()) return found;  // a thread that Python does not know
  with_gil([&] {
    const nb::object capsule = defaults_variable.attr("get")(nb::none());
    if (!capsule.is_none()) found = *static_cast<Placement*>(nb::borrow<nb::capsule>(capsule).data());
  });
  return found;
}

/// Returns the token that restores the former ones.
nb::object set_defaults(const std::optional<Device>& device, Argument usm_type) {
  const Defaults merged{{device, usm_type.as<std::optional<UsmType>>()}};
  const nb::capsule capsule{new Placement{Defaults::current()},
                            [](void* held) noexcept { delete static_cast<Placement*>(held); }};
  detail::set_defaults_finder(find_defaults);  // only now, since it takes the GIL
  return defaults_variable.attr("set")(capsule);
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::class_<Device> device{module, "Device",
                            R"(A piece of hardware together with the in-order queue that works on it.

The string is ``backend:kind:index`` with any part left out, as in "gpu", "gpu:1", "cuda:0" or
"opencl:cpu". Commas list alternatives. The same string always gives the same queue.)"};
  nb::class_<Queue> queue{module, "Queue",
                          "One more in-order queue on a device. It is accepted wherever a Device is."};

  device
      .def(
          "__init__",
          [](Device* self, nb::handle given) { new (self) Device{Argument{given, "Device"}.as<Device>()}; },
          nb::arg().none(), nb::sig("def __init__(self, device: DeviceLike, /) -> None"))
      .def_prop_ro("kind", &Device::kind, R"("cpu", "gpu", "accelerator" or "custom".)")
      .def_prop_ro("index", &Device::index, "The position among the devices of its kind.")
      .def_prop_ro("backend", &Device::backend)
      .def_prop_ro("name", &Device::name)
      .def_prop_ro("memory", &Device::memory, "Bytes of global memory.")
      .def_prop_ro("compute_units", &Device::compute_units)
      .def_prop_ro("has_fp64", &Device::has_fp64)
      .def_prop_ro("has_kernels", &Device::has_kernels, "Whether this build can run on the device.")
      .def_prop_ro("queue", &Device::queue)
      .def("__str__", &Device::str)
      .def(
          "split",
          [](const Device& self, int count) {
            return nb::tuple{nb::cast(without_gil([&] { return self.split(count); }))};
          },
          nb::sig("def split(self, count: int, /) -> tuple[Device, ...]"),
          "That many equal sub-devices, where the hardware can be partitioned.")
      .def("__repr__",
           [](const Device& self) {
             const std::string name = to_string(self);
             return name == self.str() ? fmt::format("Device('{}')", name) : fmt::format("<Device {}>", name);
           })
      .def(
          "__reduce__",
          [](const Device& self) { return nb::make_tuple(nb::type<Device>(), nb::make_tuple(self.str())); },
          nb::sig("def __reduce__(self) -> tuple[Any, ...]"))
      .def("__copy__", [](const Device& self) { return self; })
      .def("__deepcopy__", [](const Device& self, nb::handle) { return self; })
      .def_prop_ro("str", &Device::str, R"(The portable name: "cpu", "gpu:0".)");
  compare_by_queue(device);

  queue
      .def(
          "__init__",
          [](Queue* self, nb::handle given) {
            const auto chosen = Argument{given, "Queue"}.as<std::optional<Device>>();
            new (self) Queue{without_gil([&] { return Queue{chosen ? *chosen : default_device()}; })};
          },
          "device"_a = nb::none(), nb::sig("def __init__(self, device: DeviceLike | None = None) -> None"))
      .def_prop_ro("device", [](const Queue& self) { return self.device(); })
      .def("wait", &Queue::wait, nb::call_guard<ReleasedGil>(), "Wait for the queued work.")
      .def("__repr__", [](const Queue& self) { return fmt::format("<Queue of {}>", to_string(self)); });
  compare_by_queue(queue);

  nb::class_<MemoryStats>{module, "MemoryStats", "What the pools of one piece of hardware hold, in bytes."}
      .def_ro("in_use", &MemoryStats::in_use)
      .def_ro("cached", &MemoryStats::cached)
      .def_ro("peak", &MemoryStats::peak, "The largest in_use so far.")
      .def_ro("driver_allocations", &MemoryStats::driver_allocations,
              "How often the driver was asked for memory.")
      .def("__repr__", [](const MemoryStats& stats) {
        return fmt::format("MemoryStats(in_use={}, cached={}, peak={}, driver_allocations={})", stats.in_use,
                           stats.cached, stats.peak, stats.driver_allocations);
      });

  const Chapter m{module, "Devices"};
  m.def("devices() -> tuple[Device, ...]", devices,
        "Every device, in a stable order: GPUs, then the CPU, then the rest.");
  m.def("memory_stats(device=None) -> MemoryStats", memory_stats,
        "What the pools of a device hold, over all its queues and USM kinds.");
  m.def("release_memory(device=None)", release_memory,
        "Return cached memory to the driver, on `device` or everywhere.");
  m.def("synchronize(device=None)", synchronize,
        "Wait for the queue of `device`, or for every queue, and raise what went wrong on them.");

  defaults_variable = nb::module_::import_("contextvars").attr("ContextVar")("usmarray").release();
  m.def("_set_defaults(device, usm_type)", set_defaults);
  m.def("_device(device=None) -> Device",
        [](const std::optional<Device>& device) { return device ? *device : default_device(); });
  m.def("_is_forked() -> bool", detail::is_forked);
  m.def("_cpu_driver_failure() -> str", detail::cpu_driver_failure);
  module.def("_blas_path", [](const Device& device) {
    const SharedLibrary* library = without_gil([&] { return blas_of(device); });
    return library ? library->path() : "";
  });
}

}  // namespace usmarray::python
