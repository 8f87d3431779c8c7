#include "core/selector.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "core/error.hpp"

namespace usmarray::core {
namespace {

constexpr std::array<std::string_view, 4> backends{"cuda", "level_zero", "opencl", "hip"};
constexpr std::array<std::string_view, 4> kinds{"cpu", "gpu", "accelerator", "custom"};

/// The pieces between separators, without the blanks around them.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    std::string_view piece = text.substr(start, end - start);
    while (piece.starts_with(' ')) piece.remove_prefix(1);
    while (piece.ends_with(' ')) piece.remove_suffix(1);
    pieces.push_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::optional<int> parse_index(std::string_view text) {
  int index = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  return error == std::errc{} && end == text.end() && text[0] != '-' ? std::optional{index} : std::nullopt;
}

std::optional<Selector> parse_selector(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  auto part = parts.begin();
  Selector selector;
  if (std::ranges::count(backends, *part) != 0) selector.backend = *part++;
  if (part != parts.end() && std::ranges::count(kinds, *part) != 0) selector.kind = *part++;
  if (part != parts.end()) selector.index = parse_index(*part);
  if (selector.index) ++part;
  return part == parts.end() ? std::optional{selector} : std::nullopt;
}

}  // namespace

std::vector<Selector> parse_selectors(std::string_view text) {
  std::string lower{text};
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  std::vector<Selector> selectors;
  for (const std::string_view alternative : split(lower, ',')) {
    const std::optional<Selector> selector = parse_selector(alternative);
    if (!selector) {
      fail<DeviceNotFoundError>(
          "Device",
          "{:?} is not a device string; write backend:kind:index with any part left out, "
          "as in \"gpu:0\" (backends: {}; kinds: {})",
          text.substr(0, 80), fmt::join(backends, ", "), fmt::join(kinds, ", "));
    }
    selectors.push_back(*selector);
  }
  return selectors;
}

}  // namespace usmarray::core
