#include "device.hpp"

#include "loader/reply.hpp"

namespace usmarray::cuda {
namespace {

void create(std::uint32_t count, Device* const* devices, const ur_context_properties_t*, Context** out) {
  if (count == 0) throw Error("a context needs at least one device");
  *out = new Context({devices, count});
}

void get_info(Context* context, ur_context_info_t query, std::size_t capacity, void* out,
              std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  switch (query) {
    case UR_CONTEXT_INFO_NUM_DEVICES: return reply.value<std::uint32_t>(context->devices.size());
    case UR_CONTEXT_INFO_DEVICES: return reply.array<Device*>(context->devices);
    case UR_CONTEXT_INFO_REFERENCE_COUNT: return reply.value<std::uint32_t>(context->references);
    case UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT:
    case UR_CONTEXT_INFO_USM_FILL2D_SUPPORT: return reply.value<ur_bool_t>(false);
    default: throw_unknown_query(query);
  }
}

}  // namespace

void serve_context(DispatchTable& table) {
  table.urContextCreate.serve<create>();
  table.urContextRetain.serve<retain<Context>>();
  table.urContextRelease.serve<release<Context>>();
  table.urContextGetInfo.serve<get_info>();
}

}  // namespace usmarray::cuda
