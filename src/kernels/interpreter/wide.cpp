#include "kernels/interpreter/cpu.hpp"
#include "kernels/interpreter/gpu.hpp"

namespace usmarray::kernels {

const Interpreter wide_interpreter{run_on_cpu<CpuInterpreter<std::uint64_t>>,
                                   GpuInterpreter<std::uint64_t>::run};

}  // namespace usmarray::kernels
