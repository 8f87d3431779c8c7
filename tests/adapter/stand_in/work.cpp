// Streams, events, modules and launches.
#include "state.hpp"

struct CUstream_st {
  CUcontext context;
};

struct CUevent_st {
  CUcontext context;
};

struct CUfunc_st {
  CUcontext context;
  int shared_memory_limit = stand_in::default_shared_memory;
};

// Has a function of every name.
struct CUmod_st {
  CUcontext context;
  std::map<std::string, CUfunc_st> functions{};
};

using namespace stand_in;

namespace {

template <class Resource>
void create(Resource** out) {
  *out = new Resource{current_context()};
  ++state().live_handles;
}

template <class Resource>
void destroy(Resource* resource) {
  delete resource;
  --state().live_handles;
}

CUresult progress() { return state().work_is_pending ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; }

void finish_work() { state().work_is_pending = false; }

CUcontext context_of(CUstream stream) {
  const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return is_default ? current_context() : stream->context;
}

}  // namespace

bool stand_in::is_usable(CUstream stream) { return context_of(stream) == current_context(); }

CUresult cuStreamCreate(CUstream* out, unsigned) {
  return call_in_context(__func__, [&] { create(out); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return call(__func__, [&] { destroy(stream); });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* out) {
  return call(__func__, [&] { *out = context_of(stream); });
}

CUresult cuStreamQuery(CUstream stream) { return call_on_stream(__func__, stream, progress); }

CUresult cuStreamSynchronize(CUstream stream) { return call_on_stream(__func__, stream, finish_work); }

CUresult cuCtxSynchronize() { return call_in_context(__func__, finish_work); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent, unsigned) {
  return call_on_stream(__func__, stream, [] {});
}

CUresult cuEventCreate(CUevent* out, unsigned) {
  return call_in_context(__func__, [&] { create(out); });
}

CUresult cuEventDestroy(CUevent event) {
  return call(__func__, [&] { destroy(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call_on_stream(__func__, stream, [&] {
    return event->context == current_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUresult cuEventQuery(CUevent) { return call(__func__, progress); }

CUresult cuEventSynchronize(CUevent) { return call(__func__, finish_work); }

CUresult cuModuleLoadDataEx(CUmodule* out, const void*, unsigned, CUjit_option*, void**) {
  return call_in_context(__func__, [&] { create(out); });
}

CUresult cuModuleUnload(CUmodule module) {
  return call_in_context(__func__, [&] { destroy(module); });
}

CUresult cuModuleGetFunction(CUfunction* out, CUmodule module, const char* name) {
  return call(__func__,
              [&] { *out = &module->functions.try_emplace(name, CUfunc_st{module->context}).first->second; });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  return call(__func__, [&] {
    switch (which) {
      case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = 1024; break;
      case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = function->shared_memory_limit; break;
      default: *value = 0;
    }
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  return call(__func__, [&] {
    if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > max_shared_memory) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    function->shared_memory_limit = value;
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_memory,
                        CUstream stream, void** arguments, void**) {
  return call_on_stream(__func__, stream, [&] {
    if (function->context != current_context()) return CUDA_ERROR_INVALID_HANDLE;
    if (shared_memory > static_cast<unsigned>(function->shared_memory_limit)) return CUDA_ERROR_INVALID_VALUE;
    if (state().observer) {
      state().observer({function->context->device,
                        {grid_x, grid_y, grid_z},
                        {block_x, block_y, block_z},
                        shared_memory,
                        stream,
                        arguments});
    }
    return CUDA_SUCCESS;
  });
}
