#include "runtime/control_groups.hpp"

#include <fmt/format.h>

#include <fstream>
#include <string>

namespace usmarray::runtime {

std::vector<ControlGroup> control_groups(std::string_view controller) {
  using Path = std::filesystem::path;
  std::vector<ControlGroup> groups;
  std::ifstream memberships{"/proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && ("," + controllers + ",").find(fmt::format(",{},", controller)) == std::string::npos)
      continue;
    Path folder = Path{"/sys/fs/cgroup"} / (is_version_2 ? "" : controller);
    for (const Path& part : Path{path}) groups.push_back({folder /= part.relative_path(), is_version_2});
  }
  return groups;
}

}  // namespace usmarray::runtime
