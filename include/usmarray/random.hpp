// Random numbers on the device. Link usmarray::science.
//
//     usmarray::random::Generator generator{42};
//     Array x = generator.normal(0, 1, {{1000, 3}});
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "usmarray/usmarray.hpp"

namespace usmarray::random {

/// The shape of a result. Without one, it is that of the parameters.
using Size = std::optional<Shape>;

/// A stream of Philox4x32-10. Threads may share one; each call takes a part of the stream for itself.
///
/// Parameters broadcast. A result goes where `options` say, else where its parameters are, else by
/// `Defaults`. A call waits only to check a parameter that is an array, and throws ValueError if one is out
/// of range.
class Generator {
 public:
  struct State {
    std::array<std::uint32_t, 3> key;  ///< Philox's key, and the last word of its counter
    std::uint64_t position = 0;        ///< the first two words of the counter
    std::uint64_t children = 0;        ///< spawned so far

    bool operator==(const State&) const = default;
  };

  /// Seeded by the operating system.
  Generator();
  explicit Generator(std::uint64_t seed);
  explicit Generator(std::span<const std::uint32_t> seed);
  explicit Generator(const State& state) : state_{state} {}

  /// A copy draws the same numbers.
  Generator(const Generator& other) : state_{other.state()} {}
  Generator& operator=(const Generator& other);

  State state() const;

  /// Independent generators, which do not depend on what this one has drawn.
  std::vector<Generator> spawn(std::int64_t count);

  /// From 0 up to, but without, 1.
  Array random(const Size& size = {}, const Options& options = {});
  Array uniform(const Operand& low, const Operand& high, const Size& size = {}, const Options& options = {});
  /// From `low` up to `high`, which is among them only with `endpoint`. The default dtype is int64.
  Array integers(const Operand& low, const Operand& high, const Size& size = {}, const Options& options = {},
                 bool endpoint = false);

  Array standard_normal(const Size& size = {}, const Options& options = {});
  Array normal(const Operand& loc, const Operand& scale, const Size& size = {}, const Options& options = {});
  Array lognormal(const Operand& mean, const Operand& sigma, const Size& size = {},
                  const Options& options = {});
  Array exponential(const Operand& scale, const Size& size = {}, const Options& options = {});
  Array gamma(const Operand& shape, const Operand& scale, const Size& size = {}, const Options& options = {});
  Array beta(const Operand& a, const Operand& b, const Size& size = {}, const Options& options = {});
  Array chisquare(const Operand& df, const Size& size = {}, const Options& options = {});
  Array standard_t(const Operand& df, const Size& size = {}, const Options& options = {});
  Array poisson(const Operand& lam, const Size& size = {}, const Options& options = {});
  Array binomial(const Operand& n, const Operand& p, const Size& size = {}, const Options& options = {});

  /// The result's last axis is that of `mean`. It waits, and throws LinAlgError if `cov` is further than
  /// `tolerance` from being symmetric and positive semidefinite.
  Array multivariate_normal(const Array& mean, const Array& cov, const Size& size = {},
                            double tolerance = 1e-8);

  /// Integers below `count`, with the probabilities `p` or else all alike. Without `replace` they differ.
  Array choice(std::int64_t count, const Size& size = {}, bool replace = true,
               const std::optional<Array>& p = {}, const Options& options = {});
  /// The same for the parts of `x` along an axis.
  Array choice(const Array& x, const Size& size = {}, bool replace = true, const std::optional<Array>& p = {},
               std::int64_t axis = 0);

  /// The integers below `count`, or the parts of `x` along an axis, in a random order.
  Array permutation(std::int64_t count, const Options& options = {});
  Array permutation(const Array& x, std::int64_t axis = 0);
  void shuffle(const Array& x, std::int64_t axis = 0);

 private:
  friend class Draw;

  mutable std::mutex mutex_;
  State state_;
};

}  // namespace usmarray::random
