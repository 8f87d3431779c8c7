#include "kernel.hpp"

#include "loader/reply.hpp"

namespace usmarray::cuda {

void Arguments::set_value(std::size_t index, const void* value, std::size_t size) {
  if (index >= arguments_.size()) {
    pointers_.resize(index + 1);
    arguments_.resize(index + 1);  // moves the values' vectors, which leaves their bytes in place
  }
  Argument& argument = arguments_[index];
  const auto* bytes = static_cast<const std::byte*>(value);
  argument.value.assign(bytes, bytes + size);
  argument.local_size.reset();
  argument.buffer = nullptr;
  pointers_[index] = argument.value.data();
}

// The compiler turns a local accessor into a 32-bit offset into the block's dynamic shared memory.
void Arguments::set_local(std::size_t index, std::size_t size) {
  const std::uint32_t offset = 0;
  set_value(index, &offset, sizeof offset);
  arguments_[index].local_size = size;
}

// Only the launch says on which GPU the buffer is needed. An empty accessor has none, and stays null.
void Arguments::set_buffer(std::size_t index, const Buffer* buffer) {
  const CUdeviceptr address = 0;
  set_value(index, &address, sizeof address);
  arguments_[index].buffer = buffer;
}

void Arguments::place_buffers(Device& device, std::optional<Residence>& residence) {
  for (Argument& argument : arguments_) {
    if (argument.buffer == nullptr) continue;
    if (!residence) residence.emplace(device);
    const CUdeviceptr address = residence->hold(*argument.buffer, 0, argument.buffer->size);
    std::memcpy(argument.value.data(), &address, sizeof address);
  }
}

std::size_t Arguments::lay_out_local_memory() {
  constexpr std::size_t widest_access = 16;
  std::size_t total = 0;
  for (Argument& argument : arguments_) {
    if (argument.value.empty()) throw Error("argument {} has not been set", &argument - arguments_.data());
    if (!argument.local_size) continue;
    total = (total + widest_access - 1) / widest_access * widest_access;
    const auto offset = static_cast<std::uint32_t>(total);
    std::memcpy(argument.value.data(), &offset, sizeof offset);
    if (*argument.local_size > INT32_MAX - total)
      throw Error("a local accessor of {} bytes exceeds the device's local_mem_size", *argument.local_size);
    total += *argument.local_size;
  }
  return total;
}

int Function::attribute(CUfunction_attribute which) const {
  const ContextScope scope(*device);
  int value = 0;
  driver().cuFuncGetAttribute(&value, which, native);
  return value;
}

namespace {

Function find_function(const Module& module, const char* name) {
  const ContextScope scope(*module.device);
  Function function{module.device};
  const CUresult result = driver().cuModuleGetFunction.unchecked(&function.native, module.native, name);
  if (result == CUDA_ERROR_NOT_FOUND) throw Error("the program has no kernel named {}", name);
  driver().cuModuleGetFunction.check(result);
  function.max_group_size = function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  function.local_memory_granted = function.attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  return function;
}

void create(Program* program, const char* name, Kernel** out) { *out = new Kernel(program, name); }

void set_value(Kernel* kernel, std::uint32_t index, std::size_t size, const ur_kernel_arg_value_properties_t*,
               const void* value) {
  const std::scoped_lock lock(kernel->mutex);
  kernel->arguments.set_value(index, value, size);
}

void set_pointer(Kernel* kernel, std::uint32_t index, const ur_kernel_arg_pointer_properties_t*,
                 const void* pointer) {
  const CUdeviceptr address = address_of(pointer);
  set_value(kernel, index, sizeof address, nullptr, &address);
}

void set_local(Kernel* kernel, std::uint32_t index, std::size_t size,
               const ur_kernel_arg_local_properties_t*) {
  const std::scoped_lock lock(kernel->mutex);
  kernel->arguments.set_local(index, size);
}

void set_buffer(Kernel* kernel, std::uint32_t index, const ur_kernel_arg_mem_obj_properties_t*,
                Buffer* buffer) {
  const std::scoped_lock lock(kernel->mutex);
  kernel->arguments.set_buffer(index, buffer);
}

void get_info(Kernel* kernel, ur_kernel_info_t query, std::size_t capacity, void* out,
              std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  switch (query) {
    case UR_KERNEL_INFO_FUNCTION_NAME: return reply.text(kernel->name);
    case UR_KERNEL_INFO_REFERENCE_COUNT: return reply.value<std::uint32_t>(kernel->references);
    case UR_KERNEL_INFO_CONTEXT: return reply.value<Context*>(kernel->program->context.get());
    case UR_KERNEL_INFO_PROGRAM: return reply.value<Program*>(kernel->program.get());
    case UR_KERNEL_INFO_ATTRIBUTES: return reply.text("");
    case UR_KERNEL_INFO_NUM_REGS:
      return reply.value<std::uint32_t>(kernel->functions.front().attribute(CU_FUNC_ATTRIBUTE_NUM_REGS));
    default: throw_unknown_query(query);
  }
}

void get_group_info(Kernel* kernel, Device* device, ur_kernel_group_info_t query, std::size_t capacity,
                    void* out, std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  const Function& function = kernel->function_on(*device);
  switch (query) {
    case UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE: return reply.value<std::size_t>(function.max_group_size);
    case UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE:
      return reply.value<Extent>(kernel->required_group_size.value_or(Extent{}));
    case UR_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return reply.value<std::size_t>(warp_size);
    // CUDA's "shared" memory is SYCL's "local", and CUDA's "local" is SYCL's "private".
    case UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE:
      return reply.value<std::size_t>(function.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    case UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE:
      return reply.value<std::size_t>(function.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
    default: throw_unknown_query(query);
  }
}

void get_sub_group_info(Kernel* kernel, Device* device, ur_kernel_sub_group_info_t query,
                        std::size_t capacity, void* out, std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  switch (query) {
    case UR_KERNEL_SUB_GROUP_INFO_MAX_SUB_GROUP_SIZE: return reply.value<std::uint32_t>(warp_size);
    case UR_KERNEL_SUB_GROUP_INFO_MAX_NUM_SUB_GROUPS:
      return reply.value<std::uint32_t>((kernel->function_on(*device).max_group_size + warp_size - 1) /
                                        warp_size);
    default: throw_unknown_query(query);
  }
}

}  // namespace

void serve_kernel(DispatchTable& table) {
  table.urKernelCreate.serve<create>();
  table.urKernelRetain.serve<retain<Kernel>>();
  table.urKernelRelease.serve<release<Kernel>>();
  table.urKernelSetArgValue.serve<set_value>();
  table.urKernelSetArgPointer.serve<set_pointer>();
  table.urKernelSetArgLocal.serve<set_local>();
  table.urKernelSetArgMemObj.serve<set_buffer>();
  // A CUDA kernel reaches all USM without being told of it, and the cache setting is a hint.
  table.urKernelSetExecInfo.serve_as_satisfied();
  table.urKernelGetInfo.serve<get_info>();
  table.urKernelGetGroupInfo.serve<get_group_info>();
  table.urKernelGetSubGroupInfo.serve<get_sub_group_info>();
}

}  // namespace usmarray::cuda

using usmarray::cuda::Error;

ur_kernel_handle_t_::ur_kernel_handle_t_(ur_program_handle_t program, const char* name)
    : program(program), name(name) {
  const auto& sizes = program->required_group_sizes;
  if (const auto found = sizes.find(name); found != sizes.end()) required_group_size = found->second;

  const std::scoped_lock lock(program->mutex);
  for (const auto& module : program->modules) {
    if (module.native != nullptr) functions.push_back(usmarray::cuda::find_function(module, name));
  }
  if (functions.empty()) throw Error("the program of kernel {} has not been built", name);
}

usmarray::cuda::Function& ur_kernel_handle_t_::function_on(const ur_device_handle_t_& device) {
  for (auto& function : functions) {
    if (function.device == &device) return function;
  }
  throw Error("kernel {} was not built for GPU {}", name, device.ordinal);
}
