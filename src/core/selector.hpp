// Device strings: "backend:kind:index", with commas between alternatives.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace usmarray::core {

/// An empty part matches anything.
struct Selector {
  std::string backend;
  std::string kind;
  std::optional<int> index;  ///< among the devices that the other two parts match

  bool operator==(const Selector&) const = default;
};

/// The alternatives in `text`, in lower case. Throws DeviceNotFoundError if it is malformed.
std::vector<Selector> parse_selectors(std::string_view text);

}  // namespace usmarray::core
