// Copies between the host and devices, and converting arrays to the properties that a caller asks for.
#pragma once

#include "engine/run.hpp"
#include "usmarray/host.hpp"

namespace usmarray::engine {

/// A copy of host memory with the same order of axes. If the device lacks its dtype, it becomes `fallback`.
Array upload(const Operation& op, const Memory& memory, std::optional<DType> fallback = {});

/// Copies the block that `x` fills without gaps.
void download(const Operation& op, const Array& x, void* destination);

/// The layout of `x` over the host's memory at `data`.
Memory describe(const Array& x, void* data, std::shared_ptr<void> owner);

/// `x` with the operation's device, and the other properties in `options`.
Array convert(const Operation& op, const Array& x, const Options& options, std::optional<bool> copy);

}  // namespace usmarray::engine
