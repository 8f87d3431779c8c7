// Copies between a device and ordinary host memory. Both wait until the copy is done.
#pragma once

#include "runtime/queue.hpp"

namespace usmarray::runtime {

void upload(Queue& queue, void* to, const void* from, std::int64_t bytes);
void download(Queue& queue, void* to, const void* from, std::int64_t bytes);

}  // namespace usmarray::runtime
