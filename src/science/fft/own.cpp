// The back end of our own kernels.
//
// A line that fits in local memory takes one pass. A longer one is taken as a matrix: one pass transforms its
// columns and multiplies by twiddle factors, and the rest goes on with its rows. A length with a large prime
// factor becomes a convolution of a smooth length, by Bluestein's method. An even number of real points is
// transformed as half as many complex ones.
#include "cache.hpp"
#include "tables.hpp"
#include "transform.hpp"

namespace usmarray::fft {
namespace {

using kernels::LineLoops;
using kernels::Loop;
using kernels::Signal;

/// Lines of complex numbers. The strides count real numbers.
struct Operand {
  Signal signal;
  int64_t inner;
  int64_t line;
  int64_t outer;

  /// The elements of an array.
  static Operand of(const Array& x, const Lines& lines) {
    const bool is_complex = kind(x.dtype()) == Kind::complex;
    const int64_t unit = is_complex ? 2 : 1;
    return {{x, 0, is_complex ? std::optional<int64_t>{1} : std::nullopt},
            unit,
            unit * lines.inner,
            unit * lines.inner * (x.size() / (lines.outer * lines.inner))};
  }

  /// Neighbouring real numbers along the lines as the parts of one.
  static Operand pairs_of(const Array& x, const Lines& lines) {
    const Operand each = of(x, lines);
    return {{x, 0, each.line}, each.inner, 2 * each.line, each.outer};
  }

  Operand swapped() const { return {signal.swapped(), inner, line, outer}; }
};

LineLoops loops_for(const Lines& lines, const Operand& from, const Operand& to) {
  return {{lines.inner, from.inner, to.inner},
          {lines.length, from.line, to.line},
          {lines.outer, from.outer, to.outer}};
}

Lines with_length(Lines lines, int64_t length) {
  lines.length = length;
  return lines;
}

struct Plan {
  std::vector<kernels::Stages> passes;  ///< empty for Bluestein's method
  std::optional<kernels::Roots> twiddles;
  kernels::Roots half_turns;  ///< the roots of twice the length, for real transforms
  std::optional<Array> chirp;
  std::optional<Array> spectrum;  ///< of the conjugate chirp, over its length

  int64_t bytes() const { return chirp ? (chirp->size() + spectrum->size()) * itemsize(chirp->dtype()) : 0; }
};

class Transformer {
 public:
  Transformer(const Operation& op, DType dtype) : op_{op}, dtype_{complex_dtype(dtype)} {}

  Array scratch(const Lines& lines) const {
    return empty({lines.outer, lines.length, lines.inner}, {dtype_, op_.device(), UsmType::device});
  }

  void complex(const Operand& from, const Operand& to, const Lines& lines, bool is_inverse,
               double scale) const {
    follow(*plan_for(lines.length), from, to, lines, is_inverse, scale);
  }

  void real_forward(const Array& from, const Array& to, const Lines& lines, double scale) const {
    if (lines.length % 2 != 0) {
      const Array whole = scratch(lines);
      complex(Operand::of(from, lines), Operand::of(whole, lines), lines, false, scale);
      const Array half = reshape(to, {lines.outer, -1, lines.inner});
      half.set({ellipsis}, whole[{Slice{}, Slice{0, half.shape()[1]}}]);
      return imag(half).set({Slice{}, 0}, 0);
    }
    const Lines halves = with_length(lines, lines.length / 2);
    const Operand result = Operand::of(to, lines);
    const std::shared_ptr<const Plan> plan = plan_for(halves.length);
    follow(*plan, Operand::pairs_of(from, lines), result, halves, false, scale);
    kernels::untangle(op_, result.signal, result.signal, loops_for(halves, result, result), plan->half_turns,
                      false);
  }

  void real_inverse(const Array& from, const Array& to, const Lines& lines, double scale) const {
    if (lines.length % 2 != 0) {
      const Array half = reshape(from, {lines.outer, -1, lines.inner});
      const Array whole = concat({half, conj(half[{Slice{}, Slice{{}, 0, -1}}])}, 1);
      imag(whole).set({Slice{}, 0}, 0);
      return complex(Operand::of(whole, lines), Operand::of(to, lines), lines, true, scale);
    }
    const Lines halves = with_length(lines, lines.length / 2);
    const Operand result = Operand::pairs_of(to, lines);
    const Operand source = Operand::of(from, lines);
    const std::shared_ptr<const Plan> plan = plan_for(halves.length);
    kernels::untangle(op_, source.signal, result.signal, loops_for(halves, source, result), plan->half_turns,
                      true);
    follow(*plan, result, result, halves, true, scale);
  }

 private:
  /// Each queue has its own, since sharing the tables would make one wait for another.
  std::shared_ptr<const Plan> plan_for(int64_t n) const {
    return Cache<std::tuple<Device, DType, int64_t>, Plan>::instance().get(
        {op_.device(), dtype_, n}, [&] { return make_plan(n, {dtype_, op_.device(), UsmType::device}); });
  }

  static std::shared_ptr<const Plan> make_plan(int64_t n, const Options& options) {
    Plan plan{{}, {}, make_roots(2 * n, options), {}, {}};
    for (const int length : split_length(n, kernels::max_length(*options.device, *options.dtype)))
      plan.passes.push_back(make_stages(length, options));
    if (plan.passes.size() > 1) plan.twiddles = make_roots(n, options);
    if (plan.passes.empty()) {
      const Options wide{default_dtype(Kind::complex, *options.device), options.device, options.usm_type};
      const Array chirp = make_chirp(n, wide);
      const Array filter = zeros({smooth_length(2 * n - 1)}, wide);
      filter.set({Slice{0, n}}, conj(chirp));
      filter.set({Slice{1 - n}}, filter[Slice{n - 1, 0, -1}]);
      transform_by_kernels(Operation{"fft", filter},
                           {filter, filter, 0, 0, false, 1 / static_cast<double>(filter.size())});
      plan.chirp = astype(chirp, *options.dtype, false);
      plan.spectrum = astype(filter, *options.dtype, false);
      // In a fused function the casts are deferred, and might fail once the plan is in the cache.
      for (const Array& table : {*plan.chirp, *plan.spectrum}) table.data_ptr();
    }
    return std::make_shared<const Plan>(std::move(plan));
  }

  void follow(const Plan& plan, const Operand& from, const Operand& to, const Lines& lines, bool is_inverse,
              double scale) const {
    if (is_inverse) return follow(plan, from.swapped(), to.swapped(), lines, false, scale);
    plan.chirp ? convolve(plan, from, to, lines, scale) : run_passes(plan, from, to, lines, scale);
  }

  void run_passes(const Plan& plan, Operand from, const Operand& to, const Lines& lines, double scale) const {
    const std::optional<kernels::Roots>& twiddles = plan.twiddles;
    const Operand between = twiddles ? Operand::of(scratch(lines), lines) : to;
    std::vector<Loop> digits;  // of the frequencies so far, with their strides along the lines
    int64_t done = 1;
    for (const kernels::Stages& stages : plan.passes) {
      const int64_t rest = lines.length / (done * stages.length);
      const bool is_last = rest == 1;
      const Operand& target = is_last ? to : between;
      // The last pass puts the digits in their natural order, and the others leave them where they are.
      const auto placed = [&](const Loop& digit) {
        return Loop{digit.extent, digit.from * from.line, (is_last ? digit.to : digit.from) * target.line};
      };
      std::vector<Loop> loops{{lines.inner, from.inner, target.inner},
                              {rest, from.line, target.line, done},
                              {lines.outer, from.outer, target.outer}};
      std::ranges::transform(digits, std::back_inserter(loops), placed);
      digits.push_back({stages.length, rest, done});
      kernels::transform(op_, {from.signal, target.signal, placed(digits.back()), loops, stages,
                               is_last ? nullptr : &*twiddles, scale});
      done *= stages.length;
      from = between;
    }
  }

  void convolve(const Plan& plan, const Operand& from, const Operand& to, const Lines& lines,
                double scale) const {
    const Lines padded = with_length(lines, plan.spectrum->size());
    const Operand work = Operand::of(scratch(padded), padded);
    const Array& chirp = *plan.chirp;
    kernels::modulate(op_, from.signal, work.signal, loops_for(padded, from, work), lines.length, chirp, 1);
    complex(work, work, padded, false, 1);
    kernels::modulate(op_, work.signal, work.signal, loops_for(padded, work, work), padded.length,
                      *plan.spectrum, 1);
    complex(work, work, padded, true, 1);
    kernels::modulate(op_, work.signal, to.signal, loops_for(lines, work, to), lines.length, chirp, scale);
  }

  const Operation& op_;
  DType dtype_;
};

}  // namespace

void transform_by_kernels(const Operation& op, const Transform& transform) {
  const auto& [from, to, first_axis, axis, is_inverse, scale] = transform;
  const Transformer transformer{op, to.dtype()};
  if (kind(to.dtype()) == Kind::real)
    return transformer.real_inverse(from, to, {to.shape(), axis, axis}, scale);
  const Lines lines{from.shape(), axis, axis};
  if (from.shape() != to.shape()) return transformer.real_forward(from, to, lines, scale);
  transformer.complex(Operand::of(from, lines), Operand::of(to, lines), lines, is_inverse, scale);
}

}  // namespace usmarray::fft
