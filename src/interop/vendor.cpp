#include "usmarray/vendor.hpp"

#include "engine/run.hpp"
#include "runtime/calling_thread.hpp"
#include "vendor/cuda.hpp"
#include "vendor/library.hpp"

namespace usmarray {

using namespace engine;

Vendor vendor_of(const Device& device) { return vendor::vendor_of(hardware(device)); }

const SharedLibrary* blas_of(const Device& device) { return vendor::blas_of(vendor_of(device)); }

void run_on_host(const Operation& op, const std::vector<Array>& touched, const std::function<void()>& work) {
  if (!hardware(op.device()).is_cpu())
    fail<PlacementError>(
        op, "it runs on the host, which cannot use the memory of {}; move the arrays with to_device(\"cpu\")",
        to_string(op.device()));
  run_foreign(
      op, touched,
      [&](runtime::Queue& queue) {
        queue.synchronize();
        runtime::with_stack_room(vendor::openblas_stack_bytes, work);
      },
      0);
}

void enqueue_on_stream(const Operation& op, const std::vector<Array>& touched,
                       const std::function<void(CudaStream)>& work) {
  if (!hardware(op.device()).is_cuda())
    fail<PlacementError>(op,
                         "it needs a CUDA stream, which {} lacks; move the arrays with to_device(\"cuda\")",
                         to_string(op.device()));
  run_foreign(op, touched, [&](runtime::Queue& queue) { vendor::with_stream(queue, work); });
}

}  // namespace usmarray
