// The exceptions. Each maps to the Python exception of the same name.
#pragma once

#include <stdexcept>

namespace usmarray {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An argument has an acceptable type but an unacceptable value or shape.
struct ValueError : Error {
  using Error::Error;
};

/// An operation is not defined for a dtype.
struct TypeError : Error {
  using Error::Error;
};

struct IndexError : Error {
  using Error::Error;
};

/// A scalar does not fit the dtype that it has to take.
struct OverflowError : Error {
  using Error::Error;
};

struct AxisError : ValueError {
  using ValueError::ValueError;
};

/// A matrix is singular, indefinite or of the wrong shape, or its decomposition fails. In Python it is
/// NumPy's.
struct LinAlgError : ValueError {
  using ValueError::ValueError;
};

/// The arrays of one operation are on different devices or queues.
struct PlacementError : ValueError {
  using ValueError::ValueError;
};

struct DeviceNotFoundError : ValueError {
  using ValueError::ValueError;
};

/// Memory cannot be shared as asked. In Python it is both a BufferError and a ValueError.
struct ExchangeError : ValueError {
  using ValueError::ValueError;
};

struct MemoryError : Error {
  using Error::Error;
};

/// The SYCL runtime or a driver failed, possibly in work that was queued earlier.
struct DeviceError : Error {
  using Error::Error;
};

}  // namespace usmarray
