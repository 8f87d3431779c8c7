// Complex numbers as the kernels see them.
#pragma once

#include "../../launch.hpp"
#include "../kernels.hpp"

namespace usmarray::fft::kernels {

using namespace science;

/// The parts are numbers, or on a CPU vectors that hold those of several lines.
template <class V>
struct Complex {
  V re;
  V im;

  USMARRAY_INLINE friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  USMARRAY_INLINE friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }

  template <std::floating_point T>
  USMARRAY_INLINE Complex operator*(T factor) const {
    return {re * factor, im * factor};
  }

  template <std::floating_point T>
  USMARRAY_INLINE Complex operator*(Complex<T> w) const {
#pragma clang fp contract(on)
    return {re * w.re - im * w.im, re * w.im + im * w.re};
  }

  template <std::floating_point T>
  USMARRAY_INLINE Complex plus(Complex z, T factor) const {
#pragma clang fp contract(on)
    return {re + z.re * factor, im + z.im * factor};
  }

  USMARRAY_INLINE Complex conjugate() const { return {re, -im}; }
  USMARRAY_INLINE Complex times_minus_i() const { return {im, -re}; }
};

template <class T>
struct SignalView {
  T* re;
  T* im;

  explicit SignalView(const Signal& signal)
      : re{signal.real ? data_of<T>(signal.array) + *signal.real : nullptr},
        im{signal.imaginary ? data_of<T>(signal.array) + *signal.imaginary : nullptr} {}

  USMARRAY_INLINE Complex<T> load(int64_t offset) const { return {re ? re[offset] : 0, im ? im[offset] : 0}; }

  USMARRAY_INLINE void store(int64_t offset, Complex<T> z) const {
    if (re) re[offset] = z.re;
    if (im) im[offset] = z.im;
  }
};

template <class T>
struct RootsView {
  const Complex<T>* coarse = nullptr;
  const Complex<T>* fine = nullptr;
  int bits = 0;

  static RootsView of(const Roots& roots) {
    return {data_of<Complex<T>>(roots.coarse), data_of<Complex<T>>(roots.fine), roots.bits};
  }

  USMARRAY_INLINE Complex<T> operator[](int64_t k) const {
    const Complex<T> near = coarse[k >> bits];
    return near + near * fine[k & ((int64_t{1} << bits) - 1)];
  }
};

}  // namespace usmarray::fft::kernels
