// The standard's `fft` extension. Link usmarray::science.
//
// A length that is given pads an axis with zeros, or cuts it. Integers and bool compute in the device's
// default floating dtype, and half types in float32.
#pragma once

#include <optional>

#include "usmarray/usmarray.hpp"

namespace usmarray::fft {

/// Which direction divides by the length; with `ortho`, both divide by its square root.
enum class Norm : std::uint8_t { backward, ortho, forward };

using Length = std::optional<std::int64_t>;

Array fft(const Array& x, Length n = {}, std::int64_t axis = -1, Norm norm = Norm::backward);
Array ifft(const Array& x, Length n = {}, std::int64_t axis = -1, Norm norm = Norm::backward);

/// The first `n / 2 + 1` frequencies of real numbers, and back. The inverse's default length is even.
Array rfft(const Array& x, Length n = {}, std::int64_t axis = -1, Norm norm = Norm::backward);
Array irfft(const Array& x, Length n = {}, std::int64_t axis = -1, Norm norm = Norm::backward);

/// The real spectrum of a Hermitian signal whose first half is given, and back.
Array hfft(const Array& x, Length n = {}, std::int64_t axis = -1, Norm norm = Norm::backward);
Array ihfft(const Array& x, Length n = {}, std::int64_t axis = -1, Norm norm = Norm::backward);

/// A length for each axis, where -1 keeps the array's. Without axes, they are for the last ones.
using Lengths = std::optional<Shape>;

Array fftn(const Array& x, const Lengths& s = {}, const Axes& axes = {}, Norm norm = Norm::backward);
Array ifftn(const Array& x, const Lengths& s = {}, const Axes& axes = {}, Norm norm = Norm::backward);

/// The last of the axes is the one that is halved.
Array rfftn(const Array& x, const Lengths& s = {}, const Axes& axes = {}, Norm norm = Norm::backward);
Array irfftn(const Array& x, const Lengths& s = {}, const Axes& axes = {}, Norm norm = Norm::backward);

/// The frequencies of `fft` and of `rfft` for `n` samples that are `d` apart.
Array fftfreq(std::int64_t n, double d = 1, const Options& options = {});
Array rfftfreq(std::int64_t n, double d = 1, const Options& options = {});

/// Moves frequency 0 to the middle of some axes, and back.
Array fftshift(const Array& x, const Axes& axes = {});
Array ifftshift(const Array& x, const Axes& axes = {});

}  // namespace usmarray::fft
