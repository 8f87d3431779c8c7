// How a language binding tells the library which CUDA streams other libraries are using.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace usmarray {

struct ForeignStream {
  std::intptr_t handle;              ///< as DLPack numbers streams
  std::shared_ptr<void> owner = {};  ///< keeps the stream alive
};

/// Returns the current stream of each other library, on this thread and the GPU with CUDA's number `gpu`. It
/// is called with none of the library's locks held.
using StreamFinder = std::vector<ForeignStream> (*)(int gpu);

/// For the whole process. Operations on memory that was exchanged on one of the finder's streams, or on the
/// legacy default stream, are in order with that stream and with those that are current at the operation.
void set_stream_finder(StreamFinder finder);

}  // namespace usmarray
