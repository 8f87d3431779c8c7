// Allocations, pointer queries, copies and fills, all in host memory.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "state.hpp"

using namespace stand_in;

namespace {

std::size_t free_memory() {
  std::size_t used = 0;
  for (const auto& [address, block] : state().blocks) {
    if (block.type == CU_MEMORYTYPE_DEVICE && block.device == current_context()->device) used += block.size;
  }
  return memory_size - used;
}

CUresult allocate(CUdeviceptr* out, std::size_t size, CUmemorytype type, bool managed) {
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  void* memory = nullptr;
  if ((type == CU_MEMORYTYPE_DEVICE && size > free_memory()) || posix_memalign(&memory, 256, size) != 0)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *out = reinterpret_cast<CUdeviceptr>(memory);
  state().blocks[*out] = {size, type, managed, current_context()->device};
  return CUDA_SUCCESS;
}

CUresult deallocate(CUdeviceptr address, CUmemorytype type) {
  const auto found = state().blocks.find(address);
  if (found == state().blocks.end() || found->second.type != type) return CUDA_ERROR_INVALID_VALUE;
  state().blocks.erase(found);
  std::free(reinterpret_cast<void*>(address));
  return CUDA_SUCCESS;
}

// All zeros for memory that the driver did not allocate.
std::pair<CUdeviceptr, Block> block_around(CUdeviceptr address) {
  auto found = state().blocks.upper_bound(address);
  if (found == state().blocks.begin()) return {};
  --found;
  if (address >= found->first + found->second.size) return {};
  return *found;
}

template <class Word>
CUresult set_words(CUdeviceptr to, Word value, std::size_t count) {
  const Block block = block_around(to).second;
  const bool is_remote =
      block.type == CU_MEMORYTYPE_DEVICE && !block.managed && block.device != current_context()->device;
  if (is_remote || to % sizeof(Word) != 0) return CUDA_ERROR_INVALID_VALUE;
  std::fill_n(reinterpret_cast<Word*>(to), count, value);
  return CUDA_SUCCESS;
}

// Null if the memory is not of the type that the caller claims.
std::byte* side_of_copy(CUmemorytype type, const void* host, CUdeviceptr device) {
  const CUdeviceptr address = type == CU_MEMORYTYPE_HOST ? reinterpret_cast<CUdeviceptr>(host) : device;
  const bool is_on_device = block_around(address).second.type == CU_MEMORYTYPE_DEVICE;
  return type == (is_on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST)
             ? reinterpret_cast<std::byte*>(address)
             : nullptr;
}

}  // namespace

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return call_in_context(__func__, [&] {
    *free = free_memory();
    *total = memory_size;
  });
}

CUresult cuMemAlloc(CUdeviceptr* out, std::size_t size) {
  return call_in_context(__func__, [&] { return allocate(out, size, CU_MEMORYTYPE_DEVICE, false); });
}

CUresult cuMemAllocManaged(CUdeviceptr* out, std::size_t size, unsigned) {
  return call_in_context(__func__, [&] { return allocate(out, size, CU_MEMORYTYPE_DEVICE, true); });
}

CUresult cuMemHostAlloc(void** out, std::size_t size, unsigned) {
  CUdeviceptr address = 0;
  const CUresult result =
      call_in_context(__func__, [&] { return allocate(&address, size, CU_MEMORYTYPE_HOST, false); });
  *out = reinterpret_cast<void*>(address);
  return result;
}

CUresult cuMemFree(CUdeviceptr address) {
  return call_in_context(__func__, [&] { return deallocate(address, CU_MEMORYTYPE_DEVICE); });
}

CUresult cuMemFreeHost(void* pointer) {
  const auto address = reinterpret_cast<CUdeviceptr>(pointer);
  return call_in_context(__func__, [&] { return deallocate(address, CU_MEMORYTYPE_HOST); });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** out, CUdeviceptr address) {
  return call(__func__, [&] {
    const auto [base, block] = block_around(address);
    for (unsigned i = 0; i < count; ++i) {
      switch (which[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *static_cast<unsigned*>(out[i]) = block.type; break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: *static_cast<unsigned*>(out[i]) = block.managed; break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *static_cast<int*>(out[i]) = block.device; break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: std::memcpy(out[i], &base, sizeof base); break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *static_cast<std::size_t*>(out[i]) = block.size; break;
        default: return CUDA_ERROR_INVALID_VALUE;
      }
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return call_on_stream(__func__, stream, [&] {
    std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), size);
  });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return call_on_stream(__func__, stream, [&c = *copy] {
    const std::byte* from = side_of_copy(c.srcMemoryType, c.srcHost, c.srcDevice);
    std::byte* to = side_of_copy(c.dstMemoryType, c.dstHost, c.dstDevice);
    if (from == nullptr || to == nullptr || c.WidthInBytes > std::min(c.srcPitch, c.dstPitch) ||
        c.Height > std::min(c.srcHeight, c.dstHeight)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    for (std::size_t z = 0; z < c.Depth; ++z) {
      for (std::size_t y = 0; y < c.Height; ++y) {
        std::memcpy(to + ((c.dstZ + z) * c.dstHeight + c.dstY + y) * c.dstPitch + c.dstXInBytes,
                    from + ((c.srcZ + z) * c.srcHeight + c.srcY + y) * c.srcPitch + c.srcXInBytes,
                    c.WidthInBytes);
      }
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream) {
  return call_on_stream(__func__, stream, [&] { return set_words(to, value, count); });
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, std::size_t count, CUstream stream) {
  return call_on_stream(__func__, stream, [&] { return set_words(to, value, count); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  return call_on_stream(__func__, stream, [&] { return set_words(to, value, count); });
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, std::size_t, CUdevice, CUstream stream) {
  return call_on_stream(__func__, stream, [&] {
    return block_around(address).second.managed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}
