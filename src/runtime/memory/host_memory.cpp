#include "runtime/memory/host_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "runtime/control_groups.hpp"

namespace usmarray::runtime {
namespace {

using Path = std::filesystem::path;

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

std::optional<std::int64_t> number_in(const Path& file) {
  std::int64_t number = 0;
  return std::ifstream{file} >> number ? std::optional{number} : std::nullopt;
}

/// The sum of some entries of a file whose lines are a name, a number and perhaps "kB".
std::optional<std::int64_t> sum_in(const Path& file, std::initializer_list<std::string_view> names) {
  std::optional<std::int64_t> sum;
  std::ifstream stream{file};
  for (std::string line, name; std::getline(stream, line);) {
    std::int64_t number = 0;
    if (std::istringstream{line} >> name >> number && std::ranges::count(names, name) != 0)
      sum = sum.value_or(0) + number * (line.ends_with("kB") ? 1024 : 1);
  }
  return sum;
}

std::int64_t limit_of(const ControlGroup& group) {
  return number_in(group.folder / (group.is_version_2 ? "memory.max" : "memory.limit_in_bytes"))
      .value_or(unlimited);
}

std::int64_t usage_of(const ControlGroup& group) {
  const auto& [folder, is_version_2] = group;
  const auto all = number_in(folder / (is_version_2 ? "memory.current" : "memory.usage_in_bytes"));
  const auto cache = is_version_2
                         ? sum_in(folder / "memory.stat", {"active_file", "inactive_file"})
                         : sum_in(folder / "memory.stat", {"total_active_file", "total_inactive_file"});
  return std::max<std::int64_t>(all.value_or(0) - cache.value_or(0), 0);
}

/// The groups that allow less than `total`.
std::vector<ControlGroup> limiting_groups(std::int64_t total) {
  std::vector<ControlGroup> groups = control_groups("memory");
  std::erase_if(groups, [&](const ControlGroup& group) { return limit_of(group) >= total; });
  return groups;
}

}  // namespace

HostMemory host_memory() {
  HostMemory memory{sum_in("/proc/meminfo", {"MemTotal:"}).value_or(unlimited),
                    sum_in("/proc/meminfo", {"MemAvailable:", "SwapFree:"}).value_or(unlimited)};
  static const auto& groups = *new std::vector{limiting_groups(memory.total)};
  for (const ControlGroup& group : groups) {
    const std::int64_t limit = limit_of(group);
    memory = {std::min(memory.total, limit), std::min(memory.available, limit - usage_of(group))};
  }
  return memory;
}

std::int64_t absent_bytes(const std::byte* data, std::int64_t bytes) {
  constexpr std::int64_t page = 4 << 10;
  const std::int64_t skipped = -reinterpret_cast<std::intptr_t>(data) & (page - 1);
  std::vector<unsigned char> pages(std::max<std::int64_t>(bytes - skipped, 0) / page);
  mincore(const_cast<std::byte*>(data) + skipped, pages.size() * page, pages.data());
  return page * std::ranges::count_if(pages, [](unsigned char state) { return (state & 1) == 0; });
}

}  // namespace usmarray::runtime
