// Where a buffer's memory is: on the GPU that used it last, in a mapping, or in another owner's USM.
#include "memory.hpp"

#include "loader/reply.hpp"
#include "queue.hpp"

namespace usmarray::cuda {

struct Storage {
  struct Mapping {
    void* pointer;
    std::size_t size;
    bool is_written;
  };

  std::size_t size;
  CUdeviceptr address = 0;  // none until the first command says on which GPU
  Device* home = nullptr;   // null too for wrapped memory that every GPU reaches
  OwnedMemory owned{};      // null for wrapped memory, which never moves

  void* host = nullptr;  // where it is mapped: the creator's pointer, or else `pinned`
  OwnedMemory pinned{};
  std::vector<Mapping> mappings{};
};

namespace {

constinit std::mutex residence_mutex;

void check_range(const Buffer& buffer, std::size_t offset, std::size_t size) {
  if (offset > buffer.size || size > buffer.size - offset)
    throw Error("{} bytes at offset {} do not fit a buffer of {} bytes", size, offset, buffer.size);
}

// Gives the storage new memory on `device`, filled from `contents` unless that is null. It waits,
// because the next command may be on any stream and has no event for this copy.
void settle(Storage& storage, Device& device, CUdeviceptr contents) {
  OwnedMemory memory = allocate_owned(UR_USM_TYPE_DEVICE, device, storage.size);
  if (contents != 0) {
    const ContextScope scope(device);
    driver().cuMemcpyAsync(address_of(memory.get()), contents, storage.size, CU_STREAM_LEGACY);
    driver().cuStreamSynchronize(CU_STREAM_LEGACY);
  }
  storage.address = address_of(memory.get());
  storage.home = &device;
  storage.owned = std::move(memory);
}

}  // namespace

Residence::Residence(Device& device) : device_(device), lock_(residence_mutex) {}

CUdeviceptr Residence::reach(const Buffer& buffer, std::size_t offset, std::size_t size) const {
  check_range(buffer, offset, size);
  Storage& storage = *buffer.storage;
  const bool must_move = storage.owned && storage.home != &device_;
  if (must_move) {
    // The wait list is not enough: it omits other readers, and writers of other sub-buffers.
    const ContextScope scope(*storage.home);
    driver().cuCtxSynchronize();
  }
  if (must_move || storage.address == 0) settle(storage, device_, storage.address);
  return storage.address + buffer.origin + offset;
}

CUdeviceptr Residence::hold(const Buffer& buffer, std::size_t offset, std::size_t size) const {
  const CUdeviceptr address = reach(buffer, offset, size);
  if (const Device* home = buffer.storage->home; home != nullptr && home != &device_) {
    throw Error("the buffer wraps memory of GPU {}, not of GPU {}; use a queue of that GPU", home->ordinal,
                device_.ordinal);
  }
  return address;
}

namespace {

void create(Context* context, ur_mem_flags_t flags, std::size_t size,
            const ur_buffer_properties_t* properties, Buffer** out) {
  if (size == 0) throw Error("a buffer cannot be empty");
  auto storage = std::make_shared<Storage>(Storage{size});
  if ((flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER)) != 0) {
    void* contents = properties != nullptr ? properties->pHost : nullptr;
    if (contents == nullptr) throw Error("the flags ({:#x}) promise a host pointer, but it is null", flags);
    settle(*storage, context->likeliest_device(), address_of(contents));
    if ((flags & UR_MEM_FLAG_USE_HOST_POINTER) != 0) storage->host = contents;
  }
  *out = new Buffer(context, std::move(storage), 0, size);
}

void partition(Buffer* parent, ur_mem_flags_t, ur_buffer_create_type_t, const ur_buffer_region_t* region,
               Buffer** out) {
  check_range(*parent, region->origin, region->size);
  *out = new Buffer(parent->context.get(), parent->storage, parent->origin + region->origin, region->size);
}

// The handle points to an address and a size. An address alone would stand for the rest of its
// allocation, all of which a host accessor would then write back, over a pool's other blocks.
void from_native(ur_native_handle_t native, Context* context, const ur_mem_native_properties_t* properties,
                 Buffer** out) {
  if (properties != nullptr && properties->isNativeHandleOwned) {
    throw Error("a buffer cannot take over the memory that it wraps; keep the ownership");
  }
  const auto [address, size] = *reinterpret_cast<const std::array<std::uintptr_t, 2>*>(native);
  const PointerInfo info = describe_pointer(reinterpret_cast<const void*>(address));
  if (info.kind == UR_USM_TYPE_UNKNOWN) throw Error("the address {:#x} is not USM", address);
  Device* home = info.kind == UR_USM_TYPE_DEVICE ? info.device : nullptr;
  *out = new Buffer(context, std::make_shared<Storage>(Storage{size, address, home}), 0, size);
}

void get_native(Buffer* buffer, Device* device, ur_native_handle_t* out) {
  if (device == nullptr) {
    const std::scoped_lock lock(residence_mutex);
    device = buffer->storage->home != nullptr ? buffer->storage->home : &buffer->context->likeliest_device();
  }
  *out = Residence(*device).hold(*buffer, 0, buffer->size);
}

void get_info(Buffer* buffer, ur_mem_info_t query, std::size_t capacity, void* out, std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  switch (query) {
    case UR_MEM_INFO_SIZE: return reply.value<std::size_t>(buffer->size);
    case UR_MEM_INFO_CONTEXT: return reply.value<Context*>(buffer->context.get());
    case UR_MEM_INFO_REFERENCE_COUNT: return reply.value<std::uint32_t>(buffer->references);
    default: throw_unknown_query(query);
  }
}

void map(Queue* queue, Buffer* buffer, bool blocking, ur_map_flags_t flags, std::size_t offset,
         std::size_t size, std::uint32_t wait_count, Event* const* waits, Event** event_out, void** out) {
  const Submission submission(*queue, {waits, wait_count});
  const Residence residence(queue->device);
  const CUdeviceptr address = residence.reach(*buffer, offset, size);
  Storage& storage = *buffer->storage;
  if (storage.host == nullptr) {
    storage.pinned = allocate_owned(UR_USM_TYPE_HOST, queue->device, storage.size);
    storage.host = storage.pinned.get();
  }
  *out = static_cast<std::byte*>(storage.host) + buffer->origin + offset;
  if ((flags & UR_MAP_FLAG_WRITE_INVALIDATE_REGION) == 0)
    driver().cuMemcpyAsync(address_of(*out), address, size, queue->stream);
  storage.mappings.push_back({*out, size, flags != UR_MAP_FLAG_READ});
  if (blocking) driver().cuStreamSynchronize(queue->stream);
  submission.finish(UR_COMMAND_MEM_BUFFER_MAP, event_out);
}

void unmap(Queue* queue, Buffer* buffer, void* pointer, std::uint32_t wait_count, Event* const* waits,
           Event** event_out) {
  const Submission submission(*queue, {waits, wait_count});
  const Residence residence(queue->device);
  Storage& storage = *buffer->storage;
  const auto mapping = std::ranges::find(storage.mappings, pointer, &Storage::Mapping::pointer);
  if (mapping == storage.mappings.end()) throw Error("the buffer is not mapped at {}", pointer);
  if (mapping->is_written) {
    const std::size_t offset = address_of(pointer) - address_of(storage.host) - buffer->origin;
    driver().cuMemcpyAsync(residence.reach(*buffer, offset, mapping->size), address_of(pointer),
                           mapping->size, queue->stream);
  }
  storage.mappings.erase(mapping);
  submission.finish(UR_COMMAND_MEM_UNMAP, event_out);
}

}  // namespace

void serve_buffer(DispatchTable& table) {
  table.urMemBufferCreate.serve<create>();
  table.urMemBufferPartition.serve<partition>();
  table.urMemBufferCreateWithNativeHandle.serve<from_native>();
  table.urMemGetNativeHandle.serve<get_native>();
  table.urMemRetain.serve<retain<Buffer>>();
  table.urMemRelease.serve<release<Buffer>>();
  table.urMemGetInfo.serve<get_info>();
  table.urEnqueueMemBufferMap.serve<map>();
  table.urEnqueueMemUnmap.serve<unmap>();
}

}  // namespace usmarray::cuda
