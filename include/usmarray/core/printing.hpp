// Output to streams.
#pragma once

#include <ostream>

#include "usmarray/array.hpp"

namespace usmarray {

/// Nested brackets with aligned columns, as in NumPy; numbers follow the stream's precision and flags.
/// Of more than 1000 elements, only three at each end of an axis are fetched and shown.
std::ostream& operator<<(std::ostream& out, const Array& x);

inline std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }
inline std::ostream& operator<<(std::ostream& out, UsmType usm_type) { return out << to_string(usm_type); }
inline std::ostream& operator<<(std::ostream& out, const Device& device) { return out << to_string(device); }

}  // namespace usmarray
