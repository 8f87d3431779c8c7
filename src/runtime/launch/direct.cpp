#include "runtime/launch/direct.hpp"

namespace usmarray::runtime {

std::optional<LinkedKernel> link_kernel(const Queue& queue, const sycl::kernel_id& id,
                                        std::size_t kernel_bytes) {
  const sycl::queue& native = queue.native().queue;
  const auto bundle = sycl::get_kernel_bundle<sycl::bundle_state::executable>(native.get_context(),
                                                                              {native.get_device()}, {id});
  return LinkedKernel::link(bundle.begin()->ext_oneapi_get_backend_content_view(), id.get_name(),
                            kernel_bytes);
}

}  // namespace usmarray::runtime
