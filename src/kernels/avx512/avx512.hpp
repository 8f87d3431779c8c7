// A second copy of the CPU's kernels that AVX-512 makes much faster: real transcendental functions,
// arithmetic on half types, and division of int32. The transcendental ones give other last bits than with
// AVX2, so the interpreter needs a copy too, to agree with them. The files of this folder are compiled for
// AVX-512.
#pragma once

#include "kernels/interpreter/job.hpp"
#include "kernels/map/map.hpp"

namespace usmarray::kernels::avx512 {

/// Gives a kernel a name of its own.
template <class Kernel>
struct Copy : Kernel {
  Copy(runtime::CpuKernel base, const auto&... members) : Kernel{base, members...} {}
};

/// Null unless there is a copy for this function and dtype.
const MapKernel* function_kernel(core::Function function, DType dtype);

extern const Interpreter narrow_interpreter;
extern const Interpreter wide_interpreter;

}  // namespace usmarray::kernels::avx512
