// What a reduction computes, apart from the order in which it does.
//
// A reducer lifts each Value to a State, combines states pairwise in any order, and finishes the last
// into a Result. `identity` is the state of no values. Number is the type that it computes on.
#pragma once

#include "core/promotion.hpp"
#include "core/value.hpp"
#include "kernels/functors/logic.hpp"

namespace usmarray::kernels::reducers {

using core::convert;
using std::int64_t;

/// How the last state becomes a result. It lets several functions share a reducer, and so its kernels.
struct Epilogue {
  core::Value divisor;      ///< of a floating sum or a variance, in the compute type's real dtype
  std::uint64_t least = 0;  ///< an integer sum below this becomes 0
  std::uint64_t flips = 0;  ///< for `key`
  bool adds_count = false;  ///< to the divisor of a variance, where the host cannot know it
  bool takes_root = false;  ///< of a variance
};

template <class T>
struct RealOf : std::type_identity<T> {};
template <class T>
struct RealOf<Complex<T>> : std::type_identity<T> {};

/// A reducer whose states are values.
template <class T>
struct Fold {
  using Number = T;
  using Value = T;
  using State = T;
  static T lift(T value, int64_t) { return value; }
  static T finish(T state, Epilogue) { return state; }
};

/// A reducer that adds floats. Its errors grow with the number of states that one running total takes in.
template <class R>
concept AddsFloats = requires { requires R::adds_floats; };

template <class T>
struct Sum : Fold<T> {
  static constexpr bool adds_floats = !std::integral<T>;
  static T identity() { return -convert<T>(0); }  // 0 + -0 would lose the sign
  static T combine(T a, T b) { return a + b; }
  static T finish(T total, Epilogue epilogue) {
    if constexpr (std::integral<T>) {
      return total < epilogue.least ? 0 : total;
    } else {
      return total / epilogue.divisor.as<typename RealOf<T>::type>();
    }
  }
};

template <class T>
struct UnscaledProduct : Fold<T> {
  static T identity() { return convert<T>(1); }
  static T combine(T a, T b) { return a * b; }
};

/// The state is `significand * 2^exponent`, so no partial product overflows or vanishes. Scaling by a power
/// of two is exact, and leaves zeros, infinities and NaNs as they are.
template <class T>
struct Product {
  using Number = T;
  using Value = T;
  struct State {
    T significand;
    int64_t exponent;
  };
  static State identity() { return {convert<T>(1), 0}; }
  static State lift(T value, int64_t) { return normalised(value, 0); }
  static State combine(State a, State b) {
    return normalised(a.significand * b.significand, a.exponent + b.exponent);
  }
  static T finish(State state, Epilogue) {
    if (state.exponent == 0) [[likely]]
      return state.significand;
    const int exponent =
        static_cast<int>(std::min<int64_t>(std::max<int64_t>(state.exponent, -2 * limit), 2 * limit));
    return state.significand * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
  }

  /// Whether a product of the `Count` values could leave the range on the way.
  template <int Count>
  [[gnu::always_inline]] static bool needs_scaling(auto value) {
    constexpr int bound = limit / Count - 2;
    unsigned farthest = 0;
#pragma unroll
    for (int k = 0; k < Count; ++k) farthest = std::max<unsigned>(farthest, exponent_of(value(k)) + bound);
    return farthest > 2 * bound;
  }

 private:
  using Real = typename RealOf<T>::type;
  using Bits = core::Unsigned<sizeof(Real)>;
  static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
  static constexpr int limit = bias - 1;  ///< of the exponents whose powers and reciprocals are normal

  static Real power_of_two(int exponent) {
    return std::bit_cast<Real>(static_cast<Bits>(exponent + bias) << fraction_bits);
  }
  static int exponent_of(Real x) {
    return static_cast<int>(std::bit_cast<Bits>(x) << 1 >> (fraction_bits + 1)) - bias;
  }
  static int exponent_of(Complex<Real> z) { return std::max(exponent_of(z.re), exponent_of(z.im)); }
  /// Most values need no scaling for a product of two to stay well within the range.
  static State normalised(T value, int64_t exponent) {
    const int own = exponent_of(value);
    if (static_cast<unsigned>(own + limit / 4) <= limit / 2) [[likely]]
      return {value, exponent};
    const int shift = std::min(std::max(own, -limit), +limit);
    return {value * power_of_two(-shift), exponent + shift};
  }
};

template <std::integral T>
struct Product<T> : UnscaledProduct<T> {};

/// There are reducers only for the largest of floats and of one integer type of each size. Flipping the right
/// bits of each value gives a key, whose largest stands for the smallest value, or for the other signedness.
template <class R>
concept ComparesKeys = requires { requires R::compares_keys; } && core::Number<typename R::Value>;

/// The key of a value, and the value of a key. For other reducers, `value` itself.
template <class R, class T>
[[gnu::always_inline]] inline T key(T value, [[maybe_unused]] std::uint64_t flips) {
  if constexpr (!ComparesKeys<R>) {
    return value;
  } else if constexpr (core::ComplexFloat<T>) {
    return {key<R>(value.re, flips), key<R>(value.im, flips)};
  } else {
    using Bits = core::Unsigned<sizeof(T)>;
    return std::bit_cast<T>(static_cast<Bits>(std::bit_cast<Bits>(value) ^ static_cast<Bits>(flips)));
  }
}

/// The dtype of the keys for elements of `dtype`. AVX2 compares 64 bits only with a sign.
constexpr DType key_dtype(DType dtype) {
  if (kind(dtype) >= Kind::real) return core::compute_dtype(dtype);
  return itemsize(dtype) == 8 ? int64 : core::unsigned_dtype(itemsize(dtype));
}

constexpr std::uint64_t flips_for(DType dtype, bool finds_smallest) {
  const std::uint64_t sign_bit = std::uint64_t{1} << (8 * itemsize(real_dtype(key_dtype(dtype))) - 1);
  if (kind(dtype) >= Kind::real) return finds_smallest ? sign_bit : 0;
  const bool changes_sign = is_signed_integer(dtype) != is_signed_integer(key_dtype(dtype));
  return (changes_sign ? sign_bit : 0) ^ (finds_smallest ? ~std::uint64_t{0} : 0);
}

/// NaN beats every number, unless it `SkipsNans`; then every number beats NaN.
template <class T, bool SkipsNans = false>
struct Max : Fold<T> {
  static constexpr bool compares_keys = true;
  static T identity() {
    if constexpr (core::ComplexFloat<T>) {
      return {Max<decltype(T::re), SkipsNans>::identity(), Max<decltype(T::re), SkipsNans>::identity()};
    } else if constexpr (std::floating_point<T>) {
      return SkipsNans ? not_a_number<T> : -infinity<T>;
    } else {
      return std::numeric_limits<T>::min();
    }
  }
  static T combine(T a, T b) { return SkipsNans ? functors::fmax{}(a, b) : functors::maximum{}(a, b); }
  static T finish(T state, Epilogue epilogue) { return key<Max>(state, epilogue.flips); }
};

/// The first position of the largest value, or -1 if all were skipped.
template <class T, bool SkipsNans = false>
struct ArgMax {
  using Number = T;
  using Value = T;
  using OfValues = Max<T, SkipsNans>;
  static constexpr bool compares_keys = true;
  struct State {
    T value;
    int64_t position;
  };
  static State identity() { return {OfValues::identity(), std::numeric_limits<int64_t>::max()}; }
  static State lift(T value, int64_t position) { return {value, position}; }
  /// Without a branch, behind which a GPU's compiler would put the next load.
  static bool beats(T a, T b) { return int{!(a <= b)} & int{!is_nan(SkipsNans ? a : b)}; }
  static bool may_replace(State state, T value) { return !(value < state.value); }
  static State combine(State a, State b) {
    const bool first =
        int{beats(a.value, b.value)} | (int{!beats(b.value, a.value)} & int{a.position < b.position});
    return {first ? a.value : b.value, first ? a.position : b.position};
  }
  static int64_t finish(State state, Epilogue) {
    return SkipsNans && is_nan(state.value) ? -1 : state.position;
  }
};

template <class R>
concept Search = requires(typename R::Value value) { R::may_replace(R::identity(), value); } &&
                 core::Number<typename R::Value>;

template <class T>
struct CountNonzero : Sum<std::uint64_t> {
  using Number = T;
  using Value = T;
  static constexpr bool counts = true;
  static std::uint64_t lift(T value, int64_t) { return convert<bool>(value); }
};

/// Chan's pairwise update of the mean and the squared deviations from it, in one pass. The mean is kept as
/// an offset from one of the values, or rounding it would swamp the deviations of large numbers.
template <class T>
struct Variance {
  using Number = T;
  using Value = T;
  using Real = typename RealOf<T>::type;
  static constexpr bool adds_floats = true;
  struct State {
    T pivot;
    T offset;
    Real count;
    Real squares;
  };
  static State identity() { return {}; }
  /// The squares of an infinity are NaN, wherever in the line it stands.
  static State lift(T value, int64_t) { return {value, {}, 1, weighted_square(value, 0)}; }
  static State combine(State a, State b) {
    const Real count = a.count + b.count;
    const Real share = count == 0 ? 0 : b.count / count;
    const T pivot = a.count == 0 ? b.pivot : a.pivot;
    const T gap = (b.pivot - pivot) + (b.offset - a.offset);
    return {pivot, a.offset + gap * share, count,
            a.squares + b.squares + weighted_square(gap, a.count * share)};
  }
  /// The state of a few values at once, in two passes. That takes a third of the arithmetic of `combine`.
  template <int Count>
  USMARRAY_INLINE static State of_batch(auto value) {
    const T pivot = value(0);
    constexpr Real share = Real{1} / Count;  // of each term, since their plain sum could overflow
    T offset{};
    unroll<Count - 1>([&](int k) USMARRAY_INLINE { offset = offset + (value(k + 1) - pivot) * share; });
    Real squares = 0;
    unroll<Count>([&](int k) USMARRAY_INLINE { squares += weighted_square(value(k) - pivot - offset, 1); });
    return {pivot, offset, Count, squares};
  }
  static Real finish(State state, Epilogue epilogue) {
    const Real divisor = epilogue.divisor.as<Real>() + (epilogue.adds_count ? state.count : 0);
    const Real variance = divisor > 0 ? state.squares / divisor : not_a_number<Real>;
    return epilogue.takes_root ? sycl::sqrt(variance) : variance;
  }

 private:
  static Real weighted_square(Real x, Real weight) { return x * weight * x; }
  static Real weighted_square(Complex<Real> z, Real weight) {
    return weighted_square(z.re, weight) + weighted_square(z.im, weight);
  }
};

/// The sum of exponentials is kept as `exp(peak) * scaled`, so that it cannot overflow.
template <class T>
struct LogSumExp {
  using Number = T;
  using Value = T;
  static constexpr bool adds_floats = true;
  struct State {
    T peak;
    T scaled;
  };
  static State identity() { return {-infinity<T>, 0}; }
  static State lift(T value, int64_t) { return {value, 1}; }
  static State combine(State a, State b) {
    const T ratio = a.peak == b.peak ? 1 : sycl::exp(-sycl::fabs(a.peak - b.peak));
    const bool first = a.peak > b.peak;
    return {first ? a.peak : b.peak, first ? a.scaled + b.scaled * ratio : b.scaled + a.scaled * ratio};
  }
  static T finish(State state, Epilogue) { return state.peak + sycl::log(state.scaled); }
};

template <class R>
struct SkipNans : R {
  static typename R::State lift(typename R::Value value, int64_t position) {
    return is_nan(value) ? R::identity() : R::lift(value, position);
  }
};

/// As in NumPy, a NaN counts as 0, and not as the identity, which is -0.
template <class T>
struct SkipNans<Sum<T>> : Sum<T> {
  static T lift(T value, int64_t) { return is_nan(value) ? T{} : value; }
};

/// For lines whose length does not tell how many values count.
template <class T>
struct Mean {
  using Number = T;
  using Value = T;
  static constexpr bool adds_floats = true;
  struct State {
    T total;
    typename RealOf<T>::type count;
  };
  static State identity() { return {}; }
  static State lift(T value, int64_t) { return {value, 1}; }
  static State combine(State a, State b) { return {a.total + b.total, a.count + b.count}; }
  static T finish(State state, Epilogue) { return state.total / state.count; }
};

/// The dtype of R's states, if they are numbers.
template <class R>
inline constexpr DType state_dtype =
    core::dtype_for<std::conditional_t<core::Number<typename R::State>, typename R::State, bool>>;

/// Reduces the states that a pass of R left.
template <class R>
struct OfStates : R {
  using Value = typename R::State;
  static Value lift(Value state, int64_t) { return state; }
};

/// The reducer for the pass that follows one of R.
template <class R>
struct Continuation : std::conditional<std::derived_from<R, Fold<typename R::Value>>, R, OfStates<R>> {};
template <class T>
struct Continuation<CountNonzero<T>> : std::type_identity<Sum<std::uint64_t>> {};
template <class R>
struct Continuation<SkipNans<R>> : Continuation<R> {};
template <class R>
struct Continuation<OfStates<R>> : std::type_identity<OfStates<R>> {};

}  // namespace usmarray::kernels::reducers
