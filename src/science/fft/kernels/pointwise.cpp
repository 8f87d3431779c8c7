// The steps before and after the passes.
#include "complex.hpp"

namespace usmarray::fft::kernels {
namespace {

constexpr int cost = 4;

/// An element's position in its line, and where that line starts.
struct Place {
  int64_t position;
  int64_t from;
  int64_t to;
};

/// For lines of which `count` positions are visited.
USMARRAY_INLINE inline Place place_of(int64_t i, const LineLoops& loops, int64_t count) {
  const int64_t rest = loops.inner.extent == 1 ? i : i / loops.inner.extent;
  const int64_t inner = i - rest * loops.inner.extent;
  const int64_t outer = loops.outer.extent == 1 ? 0 : rest / count;
  return {rest - outer * count, inner * loops.inner.from + outer * loops.outer.from,
          inner * loops.inner.to + outer * loops.outer.to};
}

template <class T>
struct Modulate {
  SignalView<T> from;
  SignalView<T> to;
  LineLoops loops;
  int64_t valid;
  const Complex<T>* factors;
  T scale;

  USMARRAY_INLINE void operator()(int64_t i) const {
    const auto [k, source, target] = place_of(i, loops, loops.line.extent);
    to.store(target + k * loops.line.to,
             k < valid ? from.load(source + k * loops.line.from) * factors[k] * scale : Complex<T>{});
  }
};

/// Frequencies k and n - k follow from the same two numbers.
template <class T>
struct Untangle {
  SignalView<T> from;
  SignalView<T> to;
  LineLoops loops;
  RootsView<T> roots;
  bool is_inverse;

  USMARRAY_INLINE void operator()(int64_t i) const {
    const int64_t n = loops.line.extent;
    const Place place = place_of(i, loops, n / 2 + 1);
    const int64_t k = place.position;
    const auto load = [&](int64_t at)
                          USMARRAY_INLINE { return from.load(place.from + at * loops.line.from); };
    const auto store = [&](int64_t at, Complex<T> z)
                           USMARRAY_INLINE { to.store(place.to + at * loops.line.to, z); };
    const Complex<T> low = load(k);
    if (k == 0) {
      if (is_inverse) return store(0, {low.re + load(n).re, low.re - load(n).re});
      store(0, {low.re + low.im, 0});
      return store(n, {low.re - low.im, 0});
    }
    const Complex<T> high = load(n - k).conjugate();
    const T factor = is_inverse ? 1 : T{0.5};
    const Complex<T> even = low * factor + high * factor;
    const Complex<T> turn = roots[k].times_minus_i();
    const Complex<T> odd = (low * factor - high * factor) * (is_inverse ? turn.conjugate() : turn);
    store(k, even + odd);
    store(n - k, (even - odd).conjugate());
  }
};

}  // namespace

void modulate(const Operation& op, const Signal& from, const Signal& to, const LineLoops& loops,
              int64_t valid, const Array& factors, double scale) {
  dispatch<float, double>(op, real_dtype(factors.dtype()), [&]<class T> {
    for_each(op, {from.array, to.array, factors}, loops.outer.extent * loops.line.extent * loops.inner.extent,
             cost,
             Modulate<T>{SignalView<T>{from}, SignalView<T>{to}, loops, valid, data_of<Complex<T>>(factors),
                         static_cast<T>(scale)});
  });
}

void untangle(const Operation& op, const Signal& from, const Signal& to, const LineLoops& loops,
              const Roots& roots, bool is_inverse) {
  dispatch<float, double>(op, real_dtype(roots.fine.dtype()), [&]<class T> {
    for_each(op, {from.array, to.array, roots.coarse, roots.fine},
             loops.outer.extent * (loops.line.extent / 2 + 1) * loops.inner.extent, cost,
             Untangle<T>{SignalView<T>{from}, SignalView<T>{to}, loops, RootsView<T>::of(roots), is_inverse});
  });
}

}  // namespace usmarray::fft::kernels
