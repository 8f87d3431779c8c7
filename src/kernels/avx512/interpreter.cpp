#include "kernels/avx512/avx512.hpp"
#include "kernels/interpreter/cpu.hpp"

namespace usmarray::kernels::avx512 {

const Interpreter narrow_interpreter{run_on_cpu<Copy<CpuInterpreter<std::uint32_t>>>, nullptr};
const Interpreter wide_interpreter{run_on_cpu<Copy<CpuInterpreter<std::uint64_t>>>, nullptr};

}  // namespace usmarray::kernels::avx512
