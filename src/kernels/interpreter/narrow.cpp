#include "kernels/interpreter/cpu.hpp"
#include "kernels/interpreter/gpu.hpp"

namespace usmarray::kernels {

const Interpreter narrow_interpreter{run_on_cpu<CpuInterpreter<std::uint32_t>>,
                                     GpuInterpreter<std::uint32_t>::run};

}  // namespace usmarray::kernels
