// Linux's control groups, through which a container limits its processes.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace usmarray::runtime {

struct ControlGroup {
  std::filesystem::path folder;
  bool is_version_2;  ///< of the interface
};

/// This process's groups for a controller, such as "memory", and their ancestors.
std::vector<ControlGroup> control_groups(std::string_view controller);

}  // namespace usmarray::runtime
