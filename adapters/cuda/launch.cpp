// From an nd-range to a grid of blocks. Without an event, a launch allocates nothing.
#include "kernel.hpp"
#include "queue.hpp"

namespace usmarray::cuda {
namespace {

Extent padded(const std::size_t* sizes, std::uint32_t dimensions) {
  Extent extent{1, 1, 1};
  std::copy_n(sizes, dimensions, extent.begin());
  return extent;
}

// The largest divisor of `size` up to `limit`, in whole warps if there is such a one.
std::size_t best_divisor(std::size_t size, std::size_t limit) {
  const std::size_t step = size % warp_size == 0 && limit >= warp_size ? warp_size : 1;
  std::size_t divisor = std::min(size, limit) / step * step;
  while (size % divisor != 0) divisor -= step;
  return divisor;
}

// A kernel over a plain range does not check its bounds, so the block has to divide the range.
Extent choose_block(const Extent& global, const Function& function) {
  constexpr std::size_t preferred_size = 256;
  std::size_t budget = std::min(preferred_size, function.max_group_size);
  Extent block{};
  for (std::size_t axis = 0; axis < block.size(); ++axis) {
    block[axis] = best_divisor(global[axis], std::min(budget, function.device->max_block[axis]));
    budget /= block[axis];
  }
  return block;
}

// The driver checks most of this too, but says only "invalid argument".
void check_block(const Extent& block, const Kernel& kernel, const Function& function) {
  if (const auto& required = kernel.required_group_size; required && *required != block)
    throw Error("kernel {} requires work-groups of {}x{}x{}, not {}x{}x{}", kernel.name, (*required)[0],
                (*required)[1], (*required)[2], block[0], block[1], block[2]);
  for (std::size_t axis = 0; axis < block.size(); ++axis) {
    const std::size_t limit = function.device->max_block[axis];
    if (block[axis] == 0 || block[axis] > limit)
      throw Error("a work-group's size along {} must be from 1 to {}, not {}", "xyz"[axis], limit,
                  block[axis]);
  }
  if (const std::size_t size = block[0] * block[1] * block[2]; size > function.max_group_size)
    throw Error("kernel {} runs in work-groups of at most {} items, not {}", kernel.name,
                function.max_group_size, size);
}

Extent grid_for(const Extent& global, const Extent& block, const Device& device) {
  Extent grid{};
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (global[axis] % block[axis] != 0) {
      throw Error("work-groups of {} do not divide the range {}; round the range up", block[axis],
                  global[axis]);
    }
    grid[axis] = global[axis] / block[axis];
    if (grid[axis] > device.max_grid[axis]) {
      throw Error("{} work-groups along {} exceed the limit of {}; split the launch", grid[axis], "xyz"[axis],
                  device.max_grid[axis]);
    }
  }
  return grid;
}

// Beyond 48 KiB, a function has to ask for shared memory before it is launched.
void grant_local_memory(Function& function, std::size_t size) {
  if (size <= function.local_memory_granted) return;
  const std::size_t limit =
      function.device->attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
      function.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (size > limit)
    throw Error("local accessors take {} bytes, but this kernel has room for {}", size, limit);
  // All of it, so that two handles to one function never lower each other's grant.
  driver().cuFuncSetAttribute(function.native, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              static_cast<int>(limit));
  function.local_memory_granted = limit;
}

void refuse_extras(const std::size_t* offset, std::uint32_t dimensions,
                   std::span<const ur_kernel_launch_property_t> properties) {
  if (offset != nullptr && std::any_of(offset, offset + dimensions, [](std::size_t x) { return x != 0; })) {
    throw Error("global offsets are not implemented; add the offset in the kernel");
  }
  for (const ur_kernel_launch_property_t& property : properties) {
    if (property.id == UR_KERNEL_LAUNCH_PROPERTY_ID_IGNORE) continue;
    throw Error("launch property {} is not implemented; use a plain nd-range and local accessors",
                static_cast<int>(property.id));
  }
}

void run(Kernel& kernel, const Queue& queue, const Extent& global, const std::optional<Extent>& requested) {
  Function& function = kernel.function_on(queue.device);
  const Extent block = requested ? *requested : choose_block(global, function);
  check_block(block, kernel, function);
  const Extent grid = grid_for(global, block, queue.device);

  const std::scoped_lock lock(kernel.mutex);
  const std::size_t local_memory = kernel.arguments.lay_out_local_memory();
  grant_local_memory(function, local_memory);
  std::optional<Residence> residence;
  kernel.arguments.place_buffers(queue.device, residence);
  driver().cuLaunchKernel(function.native, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                          local_memory, queue.stream, kernel.arguments.pointers(), nullptr);
}

void launch(Queue* queue, Kernel* kernel, std::uint32_t dimensions, const std::size_t* offset,
            const std::size_t* global_size, const std::size_t* group_size, std::uint32_t property_count,
            const ur_kernel_launch_property_t* properties, std::uint32_t wait_count, Event* const* waits,
            Event** event_out) {
  if (dimensions < 1 || dimensions > 3) throw Error("a range has 1 to 3 dimensions, not {}", dimensions);
  refuse_extras(offset, dimensions, {properties, property_count});
  const Extent global = padded(global_size, dimensions);

  const Submission submission(*queue, {waits, wait_count});
  // An empty range is an error to CUDA; to SYCL it is a command that only takes its place in the order.
  if (std::ranges::count(global, 0) == 0)
    run(*kernel, *queue, global,
        group_size != nullptr ? padded(group_size, dimensions) : kernel->required_group_size);
  submission.finish(UR_COMMAND_KERNEL_LAUNCH, event_out);
}

}  // namespace

void serve_launch(DispatchTable& table) { table.urEnqueueKernelLaunch.serve<launch>(); }

}  // namespace usmarray::cuda
