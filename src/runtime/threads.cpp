#include "runtime/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "core/error.hpp"
#include "plan/arithmetic.hpp"
#include "runtime/control_groups.hpp"

namespace usmarray::runtime {
namespace {

/// OpenMP's may be a list, of which the first counts. Like OpenMP, we pass over a setting that makes no
/// sense.
std::optional<int> requested_threads() {
  constexpr std::string_view own = "USMARRAY_NUM_THREADS";
  for (const char* variable : {"USMARRAY_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const char* value = std::getenv(variable);
    const std::string_view setting = value ? value : "";
    int count = 0;
    const char* end = std::from_chars(setting.begin(), setting.end(), count).ptr;
    if (variable == own && !setting.empty() && (count < 1 || end != setting.end()))
      core::fail<ValueError>(own, "{:?} is not a number of threads; give 1 or more, or unset it", setting);
    if (count > 0) return count;
  }
  return std::nullopt;
}

int cores_in_quota() {
  std::int64_t cores = std::numeric_limits<int>::max();
  for (const auto& [folder, is_version_2] : control_groups("cpu")) {
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (is_version_2) {
      std::ifstream{folder / "cpu.max"} >> quota >> period;
    } else {
      std::ifstream{folder / "cpu.cfs_quota_us"} >> quota;
      std::ifstream{folder / "cpu.cfs_period_us"} >> period;
    }
    if (quota > 0 && period > 0) cores = std::min(cores, plan::ceil_div(quota, period));
  }
  return static_cast<int>(cores);
}

}  // namespace

std::optional<int> thread_limit() {
  const std::optional<int> requested = requested_threads();
  const int limit = requested.value_or(cores_in_quota());
  cpu_set_t cores;
  const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
  return requested || limit < count ? std::optional{std::min(limit, count)} : std::nullopt;
}

}  // namespace usmarray::runtime
