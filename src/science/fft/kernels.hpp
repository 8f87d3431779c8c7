// The kernels of the transform. All of them transform forwards; swapping the real and the imaginary parts on
// both sides gives the inverse.
#pragma once

#include <array>
#include <usmarray/usmarray.hpp>

#pragma GCC visibility push(hidden)

namespace usmarray::fft::kernels {

using std::int64_t;

/// The largest prime that a pass takes as a radix.
inline constexpr int max_radix = 127;
inline constexpr int max_loops = 6;

/// Complex numbers in an array, by the offsets of their parts. Offsets and strides count real numbers. A part
/// that is missing is read as 0, and not written.
struct Signal {
  Array array;
  std::optional<int64_t> real;
  std::optional<int64_t> imaginary;

  Signal swapped() const { return {array, imaginary, real}; }
};

/// One axis of a kernel's work.
struct Loop {
  int64_t extent = 1;
  int64_t from = 0;
  int64_t to = 0;
  int64_t phase = 0;  ///< see Pass
};

/// The `n`-th roots of unity, `exp(-2 pi i k / n)`, as two short tables: those of the multiples of `2^bits`,
/// and those of the numbers below it, less 1.
struct Roots {
  Array coarse;
  Array fine;
  int bits;
};

/// How a line that fits in local memory is transformed.
struct Stages {
  int length;
  std::uint64_t radices;  ///< a byte for each, from the lowest
  Array roots;            ///< all of them
  Array places;           ///< int32: where each frequency ends up
};

/// The longest line that a pass takes.
int max_length(const Device& device, DType complex_dtype);

/// Transforms lines, and multiplies by `scale`. With `twiddles`, frequency k of a line is also multiplied by
/// the root of k times its phase. A line may be written where it was read.
struct Pass {
  Signal from;
  Signal to;
  Loop line;
  std::vector<Loop> loops;
  const Stages& stages;
  const Roots* twiddles;
  double scale;
};

void transform(const Operation& op, Pass pass);

/// An array as lines: from the fastest, the loop within which they lie side by side, the line, and the rest.
struct LineLoops {
  Loop inner;
  Loop line;
  Loop outer;
};

/// Copies lines and multiplies each element by its factor and by `scale`. Beyond the first `valid` elements
/// of a line, it writes zeros.
void modulate(const Operation& op, const Signal& from, const Signal& to, const LineLoops& loops,
              int64_t valid, const Array& factors, double scale);

/// Goes from the transform of `2 n` real numbers taken as `n` complex ones to their first `n + 1`
/// frequencies, or back to twice that transform. The line's extent is `n`, and the roots are the `2 n`-th.
void untangle(const Operation& op, const Signal& from, const Signal& to, const LineLoops& loops,
              const Roots& roots, bool is_inverse);

}  // namespace usmarray::fft::kernels

#pragma GCC visibility pop
