// Copies to, from and between buffers, of a range or of a box. The "host" side may be any USM too.
#include "memory.hpp"
#include "queue.hpp"

namespace usmarray::cuda {
namespace {

using Box = ur_rect_region_t;  // its width is in bytes

// One side of a copy: a box within rows and slices of a buffer or, without one, of the memory at `pointer`.
struct Side {
  const Buffer* buffer = nullptr;
  const void* pointer = nullptr;
  ur_rect_offset_t origin{};
  std::size_t row_pitch = 0;  // either pitch is 0 for "no gaps"
  std::size_t slice_pitch = 0;
};

// A side with its pitches filled in and its origin folded into the address.
struct Rows {
  Rows(const Side& side, const Box& box, const Residence& residence)
      : pitch(side.row_pitch != 0 ? side.row_pitch : box.width),
        per_slice(side.slice_pitch != 0 ? side.slice_pitch / pitch : box.height) {
    if (pitch < box.width || per_slice < box.height || side.slice_pitch % pitch != 0)
      throw Error("pitches of {} and {} bytes do not suit a box of {} rows of {} bytes", side.row_pitch,
                  side.slice_pitch, box.height, box.width);
    const std::size_t first = (side.origin.z * per_slice + side.origin.y) * pitch + side.origin.x;
    const std::size_t span = ((box.depth - 1) * per_slice + box.height - 1) * pitch + box.width;
    is_dense = span == box.width * box.height * box.depth;
    address = side.buffer != nullptr ? residence.reach(*side.buffer, first, span)
                                     : address_of(side.pointer) + first;
  }

  void* pointer() const { return reinterpret_cast<void*>(address); }

  CUmemorytype memory_type() const {
    return describe_pointer(pointer()).device != nullptr ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  }

  std::size_t pitch;
  std::size_t per_slice;
  bool is_dense;
  CUdeviceptr address;
};

void copy_rows(const Rows& to, const Rows& from, const Box& box, CUstream stream) {
  if (to.is_dense && from.is_dense)
    return driver().cuMemcpyAsync(to.address, from.address, box.width * box.height * box.depth, stream);
  // Of a side's two addresses, the driver reads the one that its memory type names.
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = from.memory_type();
  copy.srcHost = from.pointer();
  copy.srcDevice = from.address;
  copy.srcPitch = from.pitch;
  copy.srcHeight = from.per_slice;
  copy.dstMemoryType = to.memory_type();
  copy.dstHost = to.pointer();
  copy.dstDevice = to.address;
  copy.dstPitch = to.pitch;
  copy.dstHeight = to.per_slice;
  copy.WidthInBytes = box.width;
  copy.Height = box.height;
  copy.Depth = box.depth;
  driver().cuMemcpy3DAsync(&copy, stream);
}

void transfer(ur_command_t command, Queue& queue, bool blocking, const Side& to, const Side& from,
              const Box& box, std::span<Event* const> waits, Event** event_out) {
  const Submission submission(queue, waits);
  if (box.width != 0 && box.height != 0 && box.depth != 0) {
    const Residence residence(queue.device);
    copy_rows({to, box, residence}, {from, box, residence}, box, queue.stream);
  }
  if (blocking) driver().cuStreamSynchronize(queue.stream);
  submission.finish(command, event_out);
}

void read(Queue* queue, Buffer* from, bool blocking, std::size_t offset, std::size_t size, void* to,
          std::uint32_t wait_count, Event* const* waits, Event** event_out) {
  transfer(UR_COMMAND_MEM_BUFFER_READ, *queue, blocking, {nullptr, to}, {from, nullptr, {offset, 0, 0}},
           {size, 1, 1}, {waits, wait_count}, event_out);
}

void write(Queue* queue, Buffer* to, bool blocking, std::size_t offset, std::size_t size, const void* from,
           std::uint32_t wait_count, Event* const* waits, Event** event_out) {
  transfer(UR_COMMAND_MEM_BUFFER_WRITE, *queue, blocking, {to, nullptr, {offset, 0, 0}}, {nullptr, from},
           {size, 1, 1}, {waits, wait_count}, event_out);
}

void copy(Queue* queue, Buffer* from, Buffer* to, std::size_t from_offset, std::size_t to_offset,
          std::size_t size, std::uint32_t wait_count, Event* const* waits, Event** event_out) {
  transfer(UR_COMMAND_MEM_BUFFER_COPY, *queue, false, {to, nullptr, {to_offset, 0, 0}},
           {from, nullptr, {from_offset, 0, 0}}, {size, 1, 1}, {waits, wait_count}, event_out);
}

template <ur_command_t Command>
void read_or_write_box(Queue* queue, Buffer* buffer, bool blocking, ur_rect_offset_t origin,
                       ur_rect_offset_t host_origin, Box box, std::size_t row_pitch, std::size_t slice_pitch,
                       std::size_t host_row_pitch, std::size_t host_slice_pitch, void* pointer,
                       std::uint32_t wait_count, Event* const* waits, Event** event_out) {
  Side to{buffer, nullptr, origin, row_pitch, slice_pitch};
  Side from{nullptr, pointer, host_origin, host_row_pitch, host_slice_pitch};
  if (Command == UR_COMMAND_MEM_BUFFER_READ_RECT) std::swap(to, from);
  transfer(Command, *queue, blocking, to, from, box, {waits, wait_count}, event_out);
}

void copy_box(Queue* queue, Buffer* from, Buffer* to, ur_rect_offset_t from_origin,
              ur_rect_offset_t to_origin, Box box, std::size_t from_row_pitch, std::size_t from_slice_pitch,
              std::size_t to_row_pitch, std::size_t to_slice_pitch, std::uint32_t wait_count,
              Event* const* waits, Event** event_out) {
  transfer(
      UR_COMMAND_MEM_BUFFER_COPY_RECT, *queue, false, {to, nullptr, to_origin, to_row_pitch, to_slice_pitch},
      {from, nullptr, from_origin, from_row_pitch, from_slice_pitch}, box, {waits, wait_count}, event_out);
}

}  // namespace

void serve_buffer_transfer(DispatchTable& table) {
  table.urEnqueueMemBufferRead.serve<read>();
  table.urEnqueueMemBufferWrite.serve<write>();
  table.urEnqueueMemBufferCopy.serve<copy>();
  table.urEnqueueMemBufferReadRect.serve<read_or_write_box<UR_COMMAND_MEM_BUFFER_READ_RECT>>();
  table.urEnqueueMemBufferWriteRect.serve<read_or_write_box<UR_COMMAND_MEM_BUFFER_WRITE_RECT>>();
  table.urEnqueueMemBufferCopyRect.serve<copy_box>();
}

}  // namespace usmarray::cuda
