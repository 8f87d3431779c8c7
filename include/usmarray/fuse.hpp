// Fusion: a function is traced once, and its elementwise work then runs in one pass over memory.
//
//     const auto distance = usmarray::fuse([](const Array& a, const Array& b, const Operand& scale) {
//       return sum(sqrt(a * a + b * b) * scale, -1);
//     });
//     Array d = distance(a, b, 0.5);
#pragma once

#include <any>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "usmarray/array.hpp"

namespace usmarray {

namespace fusion {
struct Program;
}

/// What a function did with one set of arrays, ready to run on others. `Fused` keeps a cache of these.
class Trace {
 public:
  using Function = std::function<std::vector<Array>(const std::vector<Array>&)>;

  /// Calls `function` on placeholders of `arguments`.
  Trace(const Function& function, const std::vector<Array>& arguments);

  /// Whether this thread is inside that call.
  static bool is_recording();

  /// While recording, a real scalar that stands for the next of the `parameters` of `run`; `value` is its
  /// present one. It reads as NaN, and is good only for passing to the library's functions.
  static Scalar parameter(const Scalar& value);

  /// Whether `arguments` have the traced dtypes, ranks and places, and the shapes if the function read any.
  bool accepts(const std::vector<Array>& arguments) const;

  /// The function's results. Empty if the trace does not hold: it does not accept the arguments, a call
  /// fails, or an array on the way, such as `x[mask]`, comes out differently from what the function saw.
  std::optional<std::vector<Array>> run(const std::vector<Array>& arguments,
                                        const std::vector<Scalar>& parameters) const;

  /// A line for each fused kernel and for each function that runs on its own.
  std::string explain() const;

 private:
  std::shared_ptr<const fusion::Program> program_;
};

/// The function returns an Array, or a vector, an array, a pair or a tuple of them. A floating-point argument
/// reaches it as an Operand and may change freely. Other arguments that are not arrays are compared with ==.
template <class F>
class Fused {
 public:
  explicit Fused(F function) : function_{std::move(function)} {}

  template <class... Args>
  auto operator()(const Args&... args) const {
    using Result = decltype(eagerly(args...));
    if (Trace::is_recording()) return eagerly(args...);
    const Inputs inputs{args...};
    const auto key = key_of(args...);
    for (const Trace& known : candidates(key, inputs)) {
      if (const auto results = known.run(inputs.arrays, inputs.parameters)) return pack<Result>(*results);
    }
    const auto results = trace(inputs, args...).run(inputs.arrays, inputs.parameters);
    return results ? pack<Result>(*results) : eagerly(args...);
  }

  template <class... Args>
  std::string explain(const Args&... args) const {
    const Inputs inputs{args...};
    const std::vector<Trace> known = candidates(key_of(args...), inputs);
    return (known.empty() ? trace(inputs, args...) : known.front()).explain();
  }

 private:
  static constexpr std::size_t most_traces = 64;

  template <class T>
  static constexpr bool is_input =
      std::same_as<T, Array> || std::same_as<T, Operand> || std::floating_point<T>;

  struct Inputs {
    std::vector<Array> arrays;
    std::vector<Scalar> parameters;

    explicit Inputs(const auto&... args) { (add(args), ...); }

    template <class T>
    void add([[maybe_unused]] const T& arg) {
      if constexpr (is_input<T>) {
        const Operand& operand = arg;
        operand.array() ? arrays.push_back(*operand.array()) : parameters.push_back(*operand.scalar());
      }
    }
  };

  struct Cache {
    std::mutex mutex;
    std::deque<std::pair<std::any, Trace>> traces;  ///< the newest first
  };

  template <class... Args>
  static auto key_of(const Args&... args) {
    const auto part = []<class T>(const T& arg) {
      if constexpr (is_input<T>) {
        const Operand& operand = arg;
        return operand.scalar()
                   ? std::optional{std::pair{operand.scalar()->kind(), operand.scalar()->dtype()}}
                   : std::nullopt;
      } else {
        return arg;
      }
    };
    return std::tuple<decltype(part(args))...>{part(args)...};
  }

  template <class Key>
  std::vector<Trace> candidates(const Key& key, const Inputs& inputs) const {
    const std::lock_guard lock{cache_->mutex};
    std::vector<Trace> found;
    for (const auto& [other, known] : cache_->traces) {
      const Key* same_type = std::any_cast<Key>(&other);
      if (same_type && *same_type == key && known.accepts(inputs.arrays)) found.push_back(known);
    }
    return found;
  }

  template <class... Args>
  auto eagerly(const Args&... args) const {
    return function_(std::conditional_t<std::floating_point<Args>, Operand, const Args&>(args)...);
  }

  template <class... Args>
  Trace trace(const Inputs& inputs, const Args&... args) const {
    const auto body = [&](const std::vector<Array>& placeholders) {
      auto next = placeholders.begin();
      const auto stand_in = [&]<class T>(const T& arg) {
        if constexpr (std::same_as<T, Array>) {
          return *next++;
        } else if constexpr (is_input<T>) {
          const Operand& operand = arg;
          return operand.array() ? Operand{*next++} : Operand{Trace::parameter(*operand.scalar())};
        } else {
          return arg;
        }
      };
      // Braces evaluate from left to right.
      return unpack(std::apply(function_, std::tuple<decltype(stand_in(args))...>{stand_in(args)...}));
    };
    Trace made{body, inputs.arrays};
    std::optional<Trace> evicted;  // destroyed after the lock is released, since its arrays may wait
    const std::lock_guard lock{cache_->mutex};
    if (cache_->traces.size() == most_traces) {
      evicted = cache_->traces.back().second;
      cache_->traces.pop_back();
    }
    cache_->traces.emplace_front(key_of(args...), made);
    return made;
  }

  template <class Result>
  static std::vector<Array> unpack(const Result& result) {
    if constexpr (std::same_as<Result, Array> || std::same_as<Result, std::vector<Array>>) {
      return {result};
    } else {
      return std::apply([](const auto&... each) { return std::vector<Array>{each...}; }, result);
    }
  }

  template <class Result>
  static Result pack(const std::vector<Array>& arrays) {
    if constexpr (std::same_as<Result, Array>) {
      return arrays[0];
    } else if constexpr (std::same_as<Result, std::vector<Array>>) {
      return arrays;
    } else {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return Result{arrays[I]...};
      }(std::make_index_sequence<std::tuple_size_v<Result>>{});
    }
  }

  F function_;
  std::shared_ptr<Cache> cache_ = std::make_shared<Cache>();
};

template <class F>
Fused<F> fuse(F function) {
  return Fused<F>{std::move(function)};
}

}  // namespace usmarray
