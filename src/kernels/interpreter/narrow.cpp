#include "kernels/interpreter/cpu.hpp"
#include "kernels/interpreter/gpu.hpp"

namespace usmarray::kernels {

const Interpreter narrow_interpreter{CpuInterpreter<std::uint32_t>::run, GpuInterpreter<std::uint32_t>::run};

}  // namespace usmarray::kernels
