#include "runtime/foreign.hpp"

#include <fmt/ranges.h>
#include <link.h>

#include <map>

#include "core/error.hpp"
#include "runtime/native.hpp"
#include "runtime/process.hpp"

namespace usmarray::runtime {
namespace {

/// Like listed hardware, the derived kind is never destroyed.
struct Derived {
  GlobalMutex mutex;
  std::vector<const Hardware*> all;
  std::map<std::pair<const Hardware*, int>, std::vector<const Hardware*>> splits;
};

Derived& derived() {
  static Derived& instance = *new Derived;
  return instance;
}

const Hardware& root_of(sycl::device device) {
  namespace info = sycl::info;
  while (device.get_info<info::device::partition_type_property>() != info::partition_property::no_partition) {
    device = device.get_info<info::device::parent_device>();
  }
  for (const Hardware* hardware : all_hardware()) {
    if (hardware->native->device == device) return *hardware;
  }
  core::fail<DeviceNotFoundError>("Device",
                                  "{} is not among devices(); use it through the backend listed there",
                                  device.get_info<info::device::name>());
}

/// The one Hardware for a device in a context.
const Hardware& intern(const sycl::device& device, const sycl::context& context, std::string origin) {
  const auto matches = [&](const Hardware* known) {
    return known->native->device == device && known->native->context() == context;
  };
  const Hardware& root = root_of(device);
  if (matches(&root)) return root;
  const std::lock_guard lock{derived().mutex};
  if (const auto known = std::ranges::find_if(derived().all, matches); known != derived().all.end())
    return **known;

  auto* hardware = new Hardware{root};
  hardware->native = new NativeDevice{device, context};
  hardware->compute_units = static_cast<int>(device.get_info<sycl::info::device::max_compute_units>());
  hardware->origin = std::move(origin);
  return *derived().all.emplace_back(hardware);
}

const Hardware& intern(const sycl::device& device, const sycl::context& context) {
  return intern(device, context, "in another library's context");
}

const Hardware* holder_of(const void* pointer, const sycl::context& context) {
  if (sycl::get_pointer_type(pointer, context) == sycl::usm::alloc::unknown) return nullptr;
  return &intern(sycl::get_pointer_device(pointer, context), context);
}

}  // namespace

bool Hardware::shares_memory_with(const Hardware& other) const {
  return this == &other || (counters == other.counters && native->context() == other.native->context());
}

std::vector<const Hardware*> split(const Hardware& hardware, int count) try {
  constexpr auto equally = sycl::info::partition_property::partition_equally;
  refuse_if_forked();
  if (count == 1) return {&hardware};
  const sycl::device& whole = hardware.native->device;
  if (std::ranges::count(whole.get_info<sycl::info::device::partition_properties>(), equally) == 0) {
    core::fail<ValueError>("split", "{} cannot be partitioned; use several queues on it instead",
                           hardware.name);
  }
  if (count < 1 || count > hardware.compute_units) {
    core::fail<ValueError>("split", "cannot make {} parts; use from 1 to the number of compute units, {}",
                           count, hardware.compute_units);
  }
  const std::lock_guard lock{derived().mutex};
  std::vector<const Hardware*>& parts = derived().splits[{&hardware, count}];
  if (!parts.empty()) return parts;

  std::vector<sycl::device> devices = whole.create_sub_devices<equally>(hardware.compute_units / count);
  devices.erase(devices.begin() + count, devices.end());
  const sycl::context context{devices};
  for (const sycl::device& device : devices)
    parts.push_back(&intern(device, context, fmt::format("part {} of {}", parts.size() + 1, count)));
  return parts;
} catch (...) {
  rethrow_translated(hardware);
}

const Hardware& hardware_of(const sycl::queue& queue) {
  refuse_if_forked();
  has_shared_a_queue = true;
  return intern(queue.get_device(), queue.get_context());
}

std::shared_ptr<Queue> queue_for(const sycl::queue& foreign) {
  const Hardware& hardware = hardware_of(foreign);
  if (foreign.is_in_order()) return Queue::adopt(hardware, NativeQueue{foreign});
  try {
    std::shared_ptr<Queue> queue = Queue::default_for(hardware);
    follow(queue->native().queue, mark(foreign));
    return queue;
  } catch (...) {
    rethrow_translated(hardware);
  }
}

std::shared_ptr<Queue> queue_for(const void* handle) {
  check_single_runtime();
  return queue_for(*static_cast<const sycl::queue*>(handle));
}

std::shared_ptr<const NativeQueue> copy_of_queue(const void* handle) {
  check_single_runtime();
  has_shared_a_queue = true;
  return std::make_shared<const NativeQueue>(NativeQueue{*static_cast<const sycl::queue*>(handle)});
}

sycl::event mark(sycl::queue queue) {
  // The queue's own shortcut for this records nothing if SYCL knows of no work.
  return queue.submit([](sycl::handler& handler) { handler.ext_oneapi_barrier(); });
}

void follow(sycl::queue queue, const sycl::event& event) {
  // Unlike a barrier's own list, a dependency may be a host task or belong to another context.
  queue.submit([&](sycl::handler& handler) {
    handler.depends_on(event);
    handler.ext_oneapi_barrier();
  });
}

const Hardware* hardware_for(const void* handle, const void* pointer) {
  check_single_runtime();
  return holder_of(pointer, *static_cast<const sycl::context*>(handle));
}

const Hardware* cuda_hardware_for(const void* pointer) {
  refuse_if_forked();
  const auto all = all_hardware();
  return !all.empty() && all[0]->is_cuda() ? holder_of(pointer, all[0]->native->context()) : nullptr;
}

void* new_handle(const Queue& queue) {
  check_single_runtime();
  has_shared_a_queue = true;
  return new sycl::queue{queue.native().queue};
}

void delete_handle(void* handle) { delete static_cast<sycl::queue*>(handle); }

void check_single_runtime() {
  std::vector<std::string_view> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* list) {
        const std::string_view path = library->dlpi_name;
        const std::string_view file = path.substr(path.rfind('/') + 1);
        if (file.starts_with("libsycl.so") || file.starts_with("libsycl-preview.so"))
          static_cast<decltype(loaded)*>(list)->push_back(path);
        return 0;
      },
      &loaded);
  if (loaded.size() > 1) {
    core::fail<ExchangeError>(
        "Queue", "queues cannot pass between the SYCL runtimes {}; install releases that use the same one",
        fmt::join(loaded, " and "));
  }
}

}  // namespace usmarray::runtime
