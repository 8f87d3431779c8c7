// The distributions of single numbers.
#include <usmarray/random.hpp>

#include "../common.hpp"
#include "kernels.hpp"

namespace usmarray::random {

using namespace science;
using kernels::Continuous;

namespace {

using Parameters = std::initializer_list<Operand>;

Operation placed(std::string_view name, const Options& options, Parameters parameters) {
  const bool is_placed = options.device || options.sycl_queue;
  const Operation beside{name, is_placed ? Parameters{} : parameters};
  const auto model = std::ranges::find_if(parameters, [](const Operand& each) { return each.array(); });
  return Operation::placed(name, options, model == parameters.end() ? nullptr : model->array());
}

/// The least and the greatest value of an integer dtype, or of bool.
std::pair<__int128, __int128> range_of(DType dtype) {
  const __int128 count = dtype == bool_ ? 2 : __int128{1} << 8 * itemsize(dtype);
  return is_signed_integer(dtype) ? std::pair{-count / 2, count / 2 - 1} : std::pair{__int128{0}, count - 1};
}

/// Beyond 64 bits it need only be right for 2^64.
__int128 whole_number(const Scalar& scalar) {
  if (const auto* exact = std::get_if<int64_t>(&scalar.value())) return *exact;
  if (const auto* exact = std::get_if<std::uint64_t>(&scalar.value())) return *exact;
  return static_cast<__int128>(std::clamp(scalar.to_complex().real(), -0x1p70, 0x1p70));
}

}  // namespace

/// One call: where it runs, its checks, and its part of the stream.
class __attribute__((visibility("hidden"))) Draw {
 public:
  Draw(Generator& generator, std::string_view name, const Size& size, const Options& options,
       Parameters parameters = {})
      : name_{name}, op_{placed(name, options, parameters)}, generator_{generator}, dtype_{options.dtype} {
    const Shape common = op_.broadcast(parameters);
    shape_ = size.value_or(common);
    if (broadcast_shapes({shape_, common}) != shape_)
      fail<ValueError>(op_, "parameters of shape {} do not broadcast to size {}", tuple(common),
                       tuple(shape_));
    for (const Operand& each : parameters) {
      if (kind(op_.promote({each})) == Kind::complex)
        fail<TypeError>(op_, "a parameter is complex; give real ones");
    }
  }

  const Operation& op() const { return op_; }

  /// Throws if `is_bad`, which takes a number or an array, holds for any of `value`.
  void require(std::string_view name, const Operand& value, std::string_view rule, auto is_bad) const {
    const auto refuse = [&](const Scalar& example) {
      fail<ValueError>(op_, "{} {} {}; it must be {}", name, value.array() ? "has" : "is",
                       example.to_complex().real(), rule);
    };
    if (const Array* x = value.array()) {
      if (const Array bad = is_bad(*x); any(bad).item<bool>()) refuse(extract(bad, *x)[0].item());
    } else if (is_bad(value.scalar()->to_complex().real())) {
      refuse(*value.scalar());
    }
  }

  void require_not_negative(std::string_view name, const Operand& value) const {
    require(name, value, "0 or more", [](const auto& x) { return x < 0; });
  }

  void require_positive(std::string_view name, const Operand& value) const {
    require(name, value, "above 0", [](const auto& x) { return x <= 0; });
  }

  void require_within(std::string_view name, const Operand& value, double low, double high) const {
    require(name, value, fmt::format("from {} to {}", low, high),
            [&](const auto& x) { return ((x >= low) & (x <= high)) == false; });
  }

  Operand here(const Operand& value) const {
    return value.array() ? Operand{value.array()->to_device(op_.device())} : value;
  }

  /// A new array of `dtype` that `kernel(stream, result, prepare)` fills, where `prepare(value, dtype)` makes
  /// a parameter ready for it.
  Array run(DType dtype, auto kernel) const {
    Array result = op_.allocate(shape_, dtype);
    if (result.size() == 0) return result;
    kernel(reserve(result.size()), result,
           [&](const Operand& value, DType as) { return laid_out_as(result, here(value), as); });
    return result;
  }

  Array continuous(Continuous distribution, const Operand& first, const Operand& second) const {
    const DType dtype = dtype_.value_or(op_.default_dtype(Kind::real));
    op_.check_dtype(dtype, {float32, float64});
    const auto kernel =
        distribution <= Continuous::exponential ? kernels::by_transform : kernels::by_rejection;
    return run(dtype, [&](Stream stream, const Array& result, auto prepare) {
      kernel(op_, distribution, stream, result, prepare(first, dtype), prepare(second, dtype));
    });
  }

  Array counts(auto kernel) const {
    op_.check_dtype(dtype_.value_or(int64), {int64});
    return run(int64, kernel);
  }

 private:
  Stream reserve(int64_t elements) const {
    constexpr int64_t tile = 16;
    const std::lock_guard lock{generator_.mutex_};
    Generator::State& state = generator_.state_;
    return {state.key, std::exchange(state.position, state.position + ceil_div(elements, tile) * tile)};
  }

  detail::ErrorName name_;
  Operation op_;
  Generator& generator_;
  std::optional<DType> dtype_;
  Shape shape_;
};

Array Generator::random(const Size& size, const Options& options) {
  return Draw{*this, "random.random", size, options}.continuous(Continuous::uniform, 0, 1);
}

Array Generator::uniform(const Operand& low, const Operand& high, const Size& size, const Options& options) {
  const Draw draw{*this, "random.uniform", size, options, {low, high}};
  const DType dtype = options.dtype.value_or(draw.op().default_dtype(Kind::real));
  const auto as_real = [&](const Operand& x) {
    return x.array() ? Operand{astype(*draw.here(x).array(), working_dtype(draw.op(), dtype), false)} : x;
  };
  const Operand width = low.array() || high.array()
                            ? Operand{subtract(as_real(high), as_real(low))}
                            : high.scalar()->to_complex().real() - low.scalar()->to_complex().real();
  draw.require_within(
      "high - low", width, 0,
      dtype == float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max());
  return draw.continuous(Continuous::uniform, low, high);
}

Array Generator::integers(const Operand& low, const Operand& high, const Size& size, const Options& options,
                          bool endpoint) {
  const Draw draw{*this, "random.integers", size, options, {low, high}};
  const Operation& op = draw.op();
  const DType dtype = options.dtype.value_or(int64);
  if (kind(dtype) > Kind::integer)
    fail<TypeError>(op, "dtype is {}; use an integer dtype or bool", to_string(dtype));

  // As in NumPy, floating bounds are truncated.
  const auto whole = [&](const Operand& bound) {
    draw.require("a bound", bound, "a number", [](const auto& x) { return x != x; });
    const Array* x = bound.array();
    return x ? Operand{astype(*draw.here(bound).array(), x->dtype() == uint64 ? uint64 : int64, false)}
             : bound;
  };
  const Operand lows = whole(low);
  const Operand highs = whole(high);
  const auto extreme = [](const Operand& bound, auto reduce) {
    return whole_number(bound.array() ? reduce(*bound.array(), {}, {}).item() : *bound.scalar());
  };
  const auto bits = [&](const Operand& bound, int less) {
    return bound.array() ? Operand{*bound.array() - less}
                         : Operand{static_cast<std::uint64_t>(whole_number(*bound.scalar()) - less)};
  };
  return draw.run(dtype, [&](Stream stream, const Array& result, auto prepare) {
    const __int128 least = extreme(lows, min);
    const __int128 greatest = extreme(highs, max);
    if (const auto [first, last] = range_of(dtype); least < first || greatest - !endpoint > last)
      fail<ValueError>(op, "{} to {} is beyond {}; use a wider dtype", least, greatest, to_string(dtype));
    const bool is_empty = lows.array() && highs.array()
                              ? any((endpoint ? greater : greater_equal)(lows, highs, {})).item<bool>()
                              : extreme(lows, max) > extreme(highs, min) - !endpoint;
    if (is_empty)
      fail<ValueError>(op, "there is no integer from low to high; high must be {} low",
                       endpoint ? "at least" : "above");
    kernels::integers(op, stream, result, prepare(bits(lows, 0), uint64),
                      prepare(bits(highs, !endpoint), uint64));
  });
}

Array Generator::standard_normal(const Size& size, const Options& options) {
  return Draw{*this, "random.standard_normal", size, options}.continuous(Continuous::normal, 0, 1);
}

Array Generator::normal(const Operand& loc, const Operand& scale, const Size& size, const Options& options) {
  const Draw draw{*this, "random.normal", size, options, {loc, scale}};
  draw.require_not_negative("scale", scale);
  return draw.continuous(Continuous::normal, loc, scale);
}

Array Generator::lognormal(const Operand& mean, const Operand& sigma, const Size& size,
                           const Options& options) {
  const Draw draw{*this, "random.lognormal", size, options, {mean, sigma}};
  draw.require_not_negative("sigma", sigma);
  return draw.continuous(Continuous::lognormal, mean, sigma);
}

Array Generator::exponential(const Operand& scale, const Size& size, const Options& options) {
  const Draw draw{*this, "random.exponential", size, options, {scale}};
  draw.require_not_negative("scale", scale);
  return draw.continuous(Continuous::exponential, 0, scale);
}

Array Generator::gamma(const Operand& shape, const Operand& scale, const Size& size, const Options& options) {
  const Draw draw{*this, "random.gamma", size, options, {shape, scale}};
  draw.require_not_negative("shape", shape);
  draw.require_not_negative("scale", scale);
  return draw.continuous(Continuous::gamma, shape, scale);
}

Array Generator::beta(const Operand& a, const Operand& b, const Size& size, const Options& options) {
  const Draw draw{*this, "random.beta", size, options, {a, b}};
  draw.require_positive("a", a);
  draw.require_positive("b", b);
  return draw.continuous(Continuous::beta, a, b);
}

Array Generator::chisquare(const Operand& df, const Size& size, const Options& options) {
  const Draw draw{*this, "random.chisquare", size, options, {df}};
  draw.require_positive("df", df);
  const Operand shape = df.array() ? Operand{*df.array() / 2} : df.scalar()->to_complex().real() / 2;
  return draw.continuous(Continuous::gamma, shape, 2);
}

Array Generator::standard_t(const Operand& df, const Size& size, const Options& options) {
  const Draw draw{*this, "random.standard_t", size, options, {df}};
  draw.require_positive("df", df);
  return draw.continuous(Continuous::student, df, 0);
}

Array Generator::poisson(const Operand& lam, const Size& size, const Options& options) {
  const Draw draw{*this, "random.poisson", size, options, {lam}};
  draw.require_within("lam", lam, 0, 9.2e18);
  return draw.counts([&](Stream stream, const Array& result, auto prepare) {
    kernels::poisson(draw.op(), stream, result, prepare(lam, draw.op().default_dtype(Kind::real)));
  });
}

Array Generator::binomial(const Operand& n, const Operand& p, const Size& size, const Options& options) {
  const Draw draw{*this, "random.binomial", size, options, {n, p}};
  draw.require_within("n", n, 0, 9.2e18);
  draw.require_within("p", p, 0, 1);
  const Operand trials = n.array() ? n : static_cast<int64_t>(whole_number(*n.scalar()));
  return draw.counts([&](Stream stream, const Array& result, auto prepare) {
    kernels::binomial(draw.op(), stream, result, prepare(trials, int64),
                      prepare(p, draw.op().default_dtype(Kind::real)));
  });
}

}  // namespace usmarray::random
