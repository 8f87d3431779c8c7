// The controls of a stand-in for libcuda.so.1. It pretends to have two GPUs whose memory is the host's,
// does copies and fills at once, and runs no kernels. Like the real driver, it rejects a call that is
// made in the wrong context.
#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

namespace stand_in {

inline constexpr int device_count = 2;
inline constexpr std::size_t memory_size = std::size_t{4} << 30;
inline constexpr int default_shared_memory = 48 << 10;
inline constexpr int max_shared_memory = 227 << 10;

struct Launch {
  int device;
  std::array<unsigned, 3> grid, block;
  unsigned shared_memory;
  CUstream stream;
  void** arguments;  // valid only during the call to the observer
};

// Forgets the calls, the failures, the observer and the pending work.
void reset();

// The functions called since the last reset (at most the first 4096), without version suffixes.
std::vector<std::string_view> calls();

// Until the next reset, `function` fails with `result`. Every function does if the name is empty.
void fail(std::string_view function, CUresult result);

void observe_launches(std::function<void(const Launch&)> observer);

// Streams and events report that they are not ready, until one is synchronised.
void pretend_work_is_pending();

// Streams, events, modules and allocations that have not been destroyed.
int live_resources();

bool is_context_retained(int device);

}  // namespace stand_in
