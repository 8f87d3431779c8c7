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

/// A control group, in either version of the interface.
struct ControlGroup {
  Path folder;
  bool is_version_2;

  std::int64_t limit() const {
    return number_in(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes")).value_or(unlimited);
  }

  std::int64_t usage() const {
    const auto all = number_in(folder / (is_version_2 ? "memory.current" : "memory.usage_in_bytes"));
    const auto cache = is_version_2
                           ? sum_in(folder / "memory.stat", {"active_file", "inactive_file"})
                           : sum_in(folder / "memory.stat", {"total_active_file", "total_inactive_file"});
    return std::max<std::int64_t>(all.value_or(0) - cache.value_or(0), 0);
  }
};

/// This process's groups and their ancestors, where they allow less than `total`.
std::vector<ControlGroup> limiting_groups(std::int64_t total) {
  std::vector<ControlGroup> groups;
  std::ifstream memberships{"/proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    ControlGroup group{Path{"/sys/fs/cgroup"} / controllers, controllers.empty()};
    for (const Path& part : Path{path}) {
      group.folder /= part.relative_path();
      if (group.limit() < total) groups.push_back(group);
    }
  }
  return groups;
}

}  // namespace

HostMemory host_memory() {
  HostMemory memory{sum_in("/proc/meminfo", {"MemTotal:"}).value_or(unlimited),
                    sum_in("/proc/meminfo", {"MemAvailable:", "SwapFree:"}).value_or(unlimited)};
  static const auto& groups = *new std::vector{limiting_groups(memory.total)};
  for (const ControlGroup& group : groups) {
    const std::int64_t limit = group.limit();
    memory = {std::min(memory.total, limit), std::min(memory.available, limit - group.usage())};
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
