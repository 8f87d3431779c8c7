// The CUDA driver, opened at run time so that one build serves machines with and without it.
#pragma once

#include <cuda.h>

namespace usmarray::cuda {

[[noreturn]] void throw_driver_error(const char* function, CUresult result);

template <class Signature>
struct DriverFunction;

template <class... Args>
struct DriverFunction<CUresult(Args...)> {
  const char* name;
  CUresult (*unchecked)(Args...) = nullptr;

  void operator()(Args... args) const { check(unchecked(args...)); }

  void check(CUresult result) const {
    if (result != CUDA_SUCCESS) throw_driver_error(name, result);
  }

  // For the two queries, whose "not ready" is an answer and not a failure.
  bool is_ready(Args... args) const {
    const CUresult result = unchecked(args...);
    if (result == CUDA_ERROR_NOT_READY) return false;
    check(result);
    return true;
  }
};

struct Driver {
#define DRIVER_FUNCTION(function) DriverFunction<decltype(::function)> function{#function};
#include "driver/driver.def"
#undef DRIVER_FUNCTION
};

// Opens and initialises the driver; false if it is absent, too old or finds no GPU. Call it once.
bool open_driver();

// Usable once open_driver has succeeded, which the existence of any device implies.
const Driver& driver();

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace usmarray::cuda
