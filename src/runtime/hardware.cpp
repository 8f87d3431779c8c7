#include "runtime/hardware.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "core/error.hpp"
#include "core/selector.hpp"
#include "runtime/memory/host_memory.hpp"
#include "runtime/native.hpp"
#include "runtime/process.hpp"
#include "runtime/targets.hpp"
#include "runtime/threads.hpp"
#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {
namespace {

namespace info = sycl::info::device;

/// A name, and its rank in the list of devices.
using Ranked = std::pair<int, std::string_view>;

Ranked kind_of(const sycl::device& device) {
  if (device.is_gpu()) return {0, "gpu"};
  if (device.is_cpu()) return {1, "cpu"};
  return device.is_accelerator() ? Ranked{2, "accelerator"} : Ranked{3, "custom"};
}

Ranked backend_of(const sycl::device& device) {
  switch (device.get_backend()) {
    case sycl::backend::ext_oneapi_cuda: return {0, "cuda"};
    case sycl::backend::ext_oneapi_hip: return {1, "hip"};
    case sycl::backend::ext_oneapi_level_zero: return {2, "level_zero"};
    case sycl::backend::opencl: return {3, "opencl"};
    default: return {4, "other"};
  }
}

/// Whether `device` is hardware that the platform of `earlier` already offers.
bool repeats(const sycl::device& device, const sycl::device& earlier) {
  return device.get_platform() != earlier.get_platform() && kind_of(device) == kind_of(earlier) &&
         device.get_info<info::vendor_id>() == earlier.get_info<info::vendor_id>() &&
         (device.is_cpu() || device.get_backend() != earlier.get_backend());
}

const Hardware* describe(const sycl::device& device, int sycl_index,
                         std::span<const Hardware* const> earlier) {
  auto* hardware = new Hardware;
  hardware->backend = backend_of(device).second;
  hardware->kind = kind_of(device).second;
  hardware->name = device.get_info<info::name>();
  hardware->name.erase(hardware->name.find_last_not_of(' ') + 1);
  for (const Hardware* other : earlier) {
    hardware->index += other->kind == hardware->kind;
    hardware->backend_index += other->kind == hardware->kind && other->backend == hardware->backend;
  }
  hardware->sycl_index = sycl_index;
  hardware->memory = static_cast<std::int64_t>(device.get_info<info::global_mem_size>());
  if (device.is_cpu()) hardware->memory = std::min(hardware->memory, host_memory().total);
  hardware->largest_allocation = static_cast<std::int64_t>(device.get_info<info::max_mem_alloc_size>());
  hardware->compute_units = static_cast<int>(device.get_info<info::max_compute_units>());
  if (const auto limit = device.is_cpu() ? thread_limit() : std::nullopt) hardware->compute_units = *limit;
  hardware->largest_group = static_cast<int>(device.get_info<info::max_work_group_size>());
  hardware->has_fp64 = device.has(sycl::aspect::fp64) && !std::getenv("USMARRAY_MASK_FP64");
  hardware->has_avx512 = runs_avx512(device);
  hardware->missing_kernels = missing_kernels(device);
  hardware->architecture = device.is_cpu() ? plan::Architecture::cpu : plan::Architecture::gpu;
  hardware->native = new NativeDevice{device, {}};
  hardware->counters = new PoolCounters;
  return hardware;
}

std::vector<const Hardware*> discover() try {
  load_cuda_adapter();
  const std::vector<sycl::device> offered = sycl::device::get_devices();
  replace_cpu_drivers_imports();
  std::vector<sycl::device> ranked = offered;
  std::ranges::stable_sort(ranked, {}, [](const auto& d) { return std::pair{kind_of(d), backend_of(d)}; });

  std::vector<const Hardware*> found;
  for (const sycl::device& device : ranked) {
    const auto is_repeated = [&](const Hardware* earlier) {
      return repeats(device, earlier->native->device);
    };
    if (!device.has(sycl::aspect::usm_device_allocations) || std::ranges::any_of(found, is_repeated))
      continue;
    found.push_back(
        describe(device, static_cast<int>(std::ranges::find(offered, device) - offered.begin()), found));
  }
  return found;
} catch (const sycl::exception& error) {
  core::fail<DeviceError>("devices", "the SYCL runtime could not list its devices: {}", error.what());
}

/// Why there is no NVIDIA device, if the driver is to blame.
std::string missing_nvidia() {
  const bool is_moot =
      std::ranges::any_of(all_hardware(), &Hardware::is_cuda) || std::getenv("ONEAPI_DEVICE_SELECTOR");
  return is_moot ? "" : nvidia_driver_failure();
}

std::string available() {
  std::vector<std::string> names;
  for (const Hardware* hardware : all_hardware()) {
    const std::string& missing = hardware->missing_kernels;
    names.push_back(
        fmt::format("{} ({}{}{})", hardware->str(), hardware->name, missing.empty() ? "" : "; ", missing));
  }
  std::vector<std::string> failures{
      std::ranges::any_of(all_hardware(), &Hardware::is_cpu) ? "" : cpu_driver_failure(), missing_nvidia()};
  std::erase(failures, "");
  if (const char* selector = std::getenv("ONEAPI_DEVICE_SELECTOR"))
    failures.push_back(fmt::format("ONEAPI_DEVICE_SELECTOR is {:?}, so unset it to see all", selector));
  if (names.empty() && failures.empty()) failures = {"install intel-opencl-rt for the CPU, or a GPU driver"};
  failures.insert(failures.begin(), names.empty() ? "there are no devices"
                                                  : fmt::format("available: {}", fmt::join(names, ", ")));
  return fmt::to_string(fmt::join(failures, "; "));
}

const Hardware* find(const core::Selector& selector) {
  int position = 0;
  for (const Hardware* hardware : all_hardware()) {
    if (!selector.backend.empty() && selector.backend != hardware->backend) continue;
    if (!selector.kind.empty() && selector.kind != hardware->kind) continue;
    if (selector.index ? *selector.index == position++ : hardware->missing_kernels.empty()) return hardware;
  }
  return nullptr;
}

const Hardware& select(std::string_view asker, std::string_view text) {
  for (const core::Selector& selector : core::parse_selectors(text)) {
    if (const Hardware* hardware = find(selector)) return *hardware;
  }
  core::fail<DeviceNotFoundError>(asker, "nothing matches {:?}; {}", text, available());
}

/// Why a better device than `chosen` is not used, with the remedy; empty if there is none.
std::string passed_over(const Hardware& chosen) {
  const Hardware& first = *all_hardware().front();
  if (&first == &chosen || first.kind != "gpu") return missing_nvidia();
  if (first.missing_kernels.empty())
    return fmt::format("{0} ({1}) has no double precision; to use it, ask for device=\"{0}\"", first.str(),
                       first.name);
  return fmt::format("this build has no kernels for {} ({}); {}", first.str(), first.name,
                     first.missing_kernels);
}

/// Programs that name no device expect NumPy's doubles to work.
const Hardware& preferred() {
  const auto gpu = std::ranges::find_if(all_hardware(), [](const Hardware* each) {
    return each->kind == "gpu" && each->has_fp64 && each->missing_kernels.empty();
  });
  const Hardware& chosen = gpu != all_hardware().end() ? **gpu : select("default_device", "cpu,gpu");
  if (const std::string reason = passed_over(chosen); !reason.empty())
    fmt::print(stderr, "usmarray: computing on {0}, because {1}. USMARRAY_DEVICE={0} silences this.\n",
               chosen.str(), reason);
  return chosen;
}

}  // namespace

std::string Hardware::str() const {
  return is_cpu() && index == 0 ? kind : fmt::format("{}:{}", kind, index);
}

std::span<const Hardware* const> all_hardware() {
  // Not a static's initialiser, on whose guard a child that is forked meanwhile would wait for ever.
  static constinit std::atomic<const std::vector<const Hardware*>*> all = nullptr;
  static constinit GlobalMutex discovering;
  if (all) return *all;
  watch_for_fork();
  const std::lock_guard lock{discovering};
  if (!all) all = new std::vector{discover()};
  return *all;
}

const Hardware& select_hardware(std::string_view text) { return select("Device", text); }

const Hardware& default_hardware() {
  static constinit std::atomic<const Hardware*> chosen = nullptr;
  static constinit GlobalMutex choosing;
  if (chosen) return *chosen;
  all_hardware();
  const std::lock_guard lock{choosing};
  const char* setting = std::getenv("USMARRAY_DEVICE");
  if (!chosen) chosen = setting && *setting ? &select("USMARRAY_DEVICE", setting) : &preferred();
  return *chosen;
}

}  // namespace usmarray::runtime
