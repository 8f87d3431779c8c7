// What the Python binding needs beyond the public interface.
#pragma once

#include <optional>
#include <string>

#include "usmarray/array.hpp"
#include "usmarray/detail/streams.hpp"

namespace usmarray::detail {

/// For the whole process. `Defaults::current` asks `finder` on a thread that has no guard.
void set_defaults_finder(Placement (*finder)());

/// For the whole process: what `preload_library` calls.
void set_library_preloader(void (*preload)(const char* name));

/// Whether this process was forked after the devices were first used, and so cannot use them.
bool is_forked();

/// Why the CPU's driver does not load, in the loader's words; empty if it does, or is not installed.
std::string cpu_driver_failure();

/// For a forked process: an array without memory, whose every use throws DeviceError. It lets a worker
/// receive its task, and so report the error.
Array placeholder(const Shape& shape, const Options& options);

/// For a view, the whole block of memory that it lies in, as a vector.
std::optional<Array> base_of(const Array& x);

/// `x`, made read-only, or writeable again if this function made it read-only.
Array with_writeable(const Array& x, bool writeable);

/// Each eight truth values along the last axis of `x`, which has integers or bool, as one uint8.
Array pack_bits(const Array& x, bool lowest_first);

/// The rule for `out=`, which NumPy calls "same_kind".
bool casts_within_kind(DType from, DType to);

/// A bound or the step of a range. Scalar rounds an integer beyond 64 bits, which could change the length.
struct RangeBound {
  Scalar number;
  std::optional<__int128> exact;  ///< for an integer of up to 120 bits
};

Array arange(const RangeBound& start, const RangeBound& stop, const RangeBound& step, const Options& options);

}  // namespace usmarray::detail
