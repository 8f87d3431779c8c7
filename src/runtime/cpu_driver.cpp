// Intel's package on PyPI puts the CPU's OpenCL driver beside the OpenCL loader, and tells it nothing.
#include <cstdlib>

namespace usmarray::runtime {
namespace {

/// The loader reads the variable once, and a program may call SYCL before it calls us. The name has no
/// folder, so a child process that inherits it gets the driver of its own installation, or none.
[[gnu::constructor]] void announce_cpu_driver() { setenv("OCL_ICD_FILENAMES", "libintelocl.so", 0); }

}  // namespace
}  // namespace usmarray::runtime
