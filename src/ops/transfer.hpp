// Bringing memory in from outside, and converting arrays to the properties that a caller asks for.
#pragma once

#include "ops/operation.hpp"
#include "usmarray/host.hpp"

namespace usmarray::ops {

/// Throws unless `memory` has a valid shape, and strides whose offsets fit in 63 bits.
void check_memory(const Operation& op, const Memory& memory);

/// Whether every element lies at a multiple of its size, as kernels need.
bool is_aligned(const Memory& memory);

/// An array over aligned `memory` that the operation's device can reach.
Array adopt(const Operation& op, const Memory& memory, UsmType usm_type, bool seen_by_host);

/// An array of host memory: shared if `copy` allows and the device can use it, else a copy.
Array import_host(const Operation& op, const Memory& memory, const Options& options,
                  std::optional<bool> copy);

/// `x` with the operation's device, and the other properties in `options`.
Array convert(const Operation& op, const Array& x, const Options& options, std::optional<bool> copy);

}  // namespace usmarray::ops
