#include "kernels/interpreter/cpu.hpp"
#include "kernels/interpreter/gpu.hpp"

namespace usmarray::kernels {

const Interpreter wide_interpreter{CpuInterpreter<std::uint64_t>::run, GpuInterpreter<std::uint64_t>::run};

}  // namespace usmarray::kernels
