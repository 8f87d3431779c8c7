// Arrays over memory that comes from outside.
#pragma once

#include "engine/transfer.hpp"

namespace usmarray::engine {

/// Throws unless `memory` has a valid shape, and strides whose offsets fit in 63 bits.
void check_memory(const Operation& op, const Memory& memory);

void check_stream(const Operation& op, runtime::Stream stream);

/// The queue that `options` name if it can use memory of `holder`, else that hardware's default queue.
Device queue_on(const runtime::Hardware& holder, const Options& options);

/// How the owner of shared memory goes on using it.
enum class Owner : std::uint8_t { joins_our_order, is_independent, is_on_host };

/// An array over USM that the operation's device knows.
Array share_usm(const Operation& op, const Memory& memory, Owner owner);

/// An array of another library's USM on `home`: shared, unless `options` or `copy` ask for a copy. Before any
/// work on the memory, `join_producer` names the queue or stream on which that library uses it.
Array import_usm(std::string_view name, const Memory& memory, const Device& home, const Options& options,
                 std::optional<bool> copy, core::FunctionRef<void(runtime::Storage&)> join_producer);

/// An array of host memory: shared if `copy` allows and the device can use it, else a copy.
Array import_host(const Operation& op, const Memory& memory, const Options& options,
                  std::optional<bool> copy);

}  // namespace usmarray::engine
