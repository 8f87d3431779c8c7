#include <array>
#include <atomic>

#include "ops/chapter.hpp"
#include "runtime/foreign.hpp"
#include "runtime/process.hpp"
#include "runtime/workarounds/workarounds.hpp"
#include "usmarray/caches.hpp"

namespace usmarray {
namespace {

constinit thread_local const Placement* innermost_defaults = nullptr;
constinit std::atomic<Placement (*)()> defaults_finder = nullptr;

constinit runtime::GlobalMutex caches_mutex;
std::vector<std::function<void()>>& cache_clearers() {
  static auto& all = *new std::vector<std::function<void()>>;
  return all;
}

std::vector<Device> with_default_queues(std::span<const runtime::Hardware* const> list) {
  std::vector<Device> result;
  for (const runtime::Hardware* each : list) result.emplace_back(runtime::Queue::default_for(*each));
  return result;
}

}  // namespace

std::string_view to_string(UsmType usm_type) {
  return std::array<std::string_view, 3>{"device", "shared", "host"}[static_cast<int>(usm_type)];
}

Device::Device(std::string_view selector)
    : queue_{runtime::Queue::default_for(runtime::select_hardware(selector))} {}
Device::Device(const Queue& queue) : Device{queue.device()} {}

std::string Device::str() const { return hardware(*this).str(); }
std::string_view Device::kind() const { return hardware(*this).kind; }
int Device::index() const { return hardware(*this).index; }
std::string_view Device::backend() const { return hardware(*this).backend; }
std::string_view Device::name() const { return hardware(*this).name; }
std::int64_t Device::memory() const { return hardware(*this).memory; }
int Device::compute_units() const { return hardware(*this).compute_units; }
bool Device::has_fp64() const { return hardware(*this).has_fp64; }
bool Device::has_kernels() const { return hardware(*this).missing_kernels.empty(); }
Queue Device::queue() const { return {*this, Queue::Existing{}}; }

std::vector<Device> Device::split(int count) const {
  return with_default_queues(runtime::split(hardware(*this), count));
}

Queue::Queue(const Device& device) : device_{runtime::Queue::create(hardware(device))} {}
void Queue::wait() const { synchronize(device_); }

std::string to_string(const Device& device) {
  std::string details = hardware(device).origin;
  if (!device.impl()->is_default())
    details += fmt::format("{}queue {}", details.empty() ? "" : ", ", fmt::ptr(device.impl().get()));
  return details.empty() ? device.str() : fmt::format("{} ({})", device.str(), details);
}

std::vector<Device> devices() { return with_default_queues(runtime::all_hardware()); }

Defaults::Defaults(const Placement& placement) : placement_{current()}, outer_{innermost_defaults} {
  if (placement.device) placement_.device = placement.device;
  if (placement.usm_type) placement_.usm_type = placement.usm_type;
  innermost_defaults = &placement_;
}

Defaults::~Defaults() { innermost_defaults = outer_; }

Placement Defaults::current() {
  if (innermost_defaults) return *innermost_defaults;
  const auto find = defaults_finder.load();
  return find ? find() : Placement{};
}

void detail::set_defaults_finder(Placement (*finder)()) { defaults_finder = finder; }

Device default_device() {
  if (std::optional<Device> device = Defaults::current().device) return std::move(*device);
  return Device{runtime::Queue::default_for(runtime::default_hardware())};
}

bool detail::is_forked() { return runtime::is_forked(); }
std::string detail::cpu_driver_failure() { return runtime::cpu_driver_failure(); }

void synchronize(const std::optional<Device>& device) {
  for (const auto& queue : device ? std::vector{device->impl()} : runtime::live_queues())
    engine::current_queue(Device{queue}).synchronize();
}

MemoryStats memory_stats(const std::optional<Device>& device) {
  const runtime::PoolCounters& counters = *hardware(device ? *device : default_device()).counters;
  return {counters.in_use, counters.cached, counters.peak, counters.driver_allocations};
}

void on_release_memory(std::function<void()> clear) {
  const std::lock_guard lock{caches_mutex};
  cache_clearers().push_back(std::move(clear));
}

void release_memory(const std::optional<Device>& device) {
  std::unique_lock lock{caches_mutex};
  const auto clearers = runtime::is_forked() ? std::vector<std::function<void()>>{} : cache_clearers();
  lock.unlock();
  for (const auto& clear : clearers) clear();
  for (const auto& queue : runtime::live_queues(device ? &hardware(*device) : nullptr)) {
    if (queue->hardware().counters->cached > 0) queue->wait_for_backlog();
    queue->trim();
  }
}

}  // namespace usmarray
