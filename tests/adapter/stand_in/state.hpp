// What the stand-in's functions share.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "stand_in.hpp"

struct CUctx_st {
  int device;
  bool retained = false;
};

namespace stand_in {

struct Block {
  std::size_t size;
  CUmemorytype type;
  bool managed;
  int device;
};

struct State {
  std::mutex mutex;
  std::vector<std::string_view> calls;
  std::map<std::string, CUresult, std::less<>> failures;
  std::function<void(const Launch&)> observer;
  bool work_is_pending = false;
  int live_handles = 0;
  std::map<CUdeviceptr, Block> blocks;
  std::array<CUctx_st, device_count> contexts{{{0}, {1}}};
};

State& state();
CUcontext& current_context();

// Records a call, and gives the failure that was injected for it, if any.
CUresult record(std::string_view function);

// Whether work may be put on `stream` in the current context.
bool is_usable(CUstream stream);

// The frame of a driver function.
template <class Body>
CUresult call(std::string_view function, Body body) {
  const std::scoped_lock lock(state().mutex);
  if (const CUresult injected = record(function); injected != CUDA_SUCCESS) return injected;
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return CUDA_SUCCESS;
  } else {
    return body();
  }
}

template <class Body>
CUresult call_in_context(std::string_view function, Body body) {
  if (current_context() == nullptr) return call(function, [] { return CUDA_ERROR_INVALID_CONTEXT; });
  return call(function, body);
}

template <class Body>
CUresult call_on_stream(std::string_view function, CUstream stream, Body body) {
  if (!is_usable(stream)) return call_in_context(function, [] { return CUDA_ERROR_INVALID_HANDLE; });
  return call_in_context(function, body);
}

}  // namespace stand_in
