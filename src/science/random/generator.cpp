// Seeds and state.
#include <random>
#include <usmarray/random.hpp>

#include "../common.hpp"
#include "philox.hpp"

namespace usmarray::random {
namespace {

// Attempts that no draw reaches.
constexpr std::uint32_t for_seeds = 0xFFFFFFFE;
constexpr std::uint32_t for_children = 0xFFFFFFFF;

Generator::State keyed_by(const Block& block) { return {{block[0], block[1], block[2]}}; }

std::array<std::uint32_t, 4> entropy() {
  std::random_device source;
  return {source(), source(), source(), source()};
}

}  // namespace

Generator::Generator() : Generator{entropy()} {}

Generator::Generator(std::uint64_t seed)
    : Generator{std::span<const std::uint32_t>{
          std::array{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)}}
                    .first(seed >> 32 == 0 ? 1 : 2)} {}

// Each word is hashed under the key that the earlier ones gave.
Generator::Generator(std::span<const std::uint32_t> seed) : state_{} {
  for (const std::uint32_t word : seed) state_ = keyed_by(Stream{state_.key, 0}(word, for_seeds));
}

Generator& Generator::operator=(const Generator& other) {
  if (this == &other) return *this;
  const State copied = other.state();
  const std::lock_guard lock{mutex_};
  state_ = copied;
  return *this;
}

Generator::State Generator::state() const {
  const std::lock_guard lock{mutex_};
  return state_;
}

std::vector<Generator> Generator::spawn(std::int64_t count) {
  constexpr std::int64_t most = 1 << 24;
  if (count < 0 || count > most)
    science::fail<ValueError>(Operation{"random.spawn"}, "cannot make {} generators; ask for 0 to {}", count,
                              most);
  const std::lock_guard lock{mutex_};
  std::vector<Generator> children;
  while (std::ssize(children) < count)
    children.emplace_back(keyed_by(Stream{state_.key, 0}(state_.children++, for_children)));
  return children;
}

}  // namespace usmarray::random
