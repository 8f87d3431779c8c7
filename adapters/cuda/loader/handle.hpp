// What all handles share: the dispatch pointer and a reference count.
#pragma once

#include <atomic>
#include <cstdint>

#include "loader/dispatch.hpp"

namespace usmarray::cuda {

// The loader finds a handle's adapter in its first word. So no handle may have virtual functions, and
// this must be its first base.
struct Handle {
  const DispatchTable* const dispatch = &dispatch_table();
};

struct CountedHandle : Handle {
  std::atomic<std::uint32_t> references{1};
};

template <class Object>
void retain(Object* object) {
  object->references.fetch_add(1, std::memory_order_relaxed);
}

template <class Object>
void release(Object* object) {
  if (object->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete object;
}

// A reference that one handle holds on another, so that callers may release them in any order.
template <class Object>
class Retained {
 public:
  explicit Retained(Object* object) : object_(object) { retain(object_); }
  Retained(const Retained&) = delete;
  Retained& operator=(const Retained&) = delete;
  ~Retained() { release(object_); }

  Object* get() const { return object_; }
  Object* operator->() const { return object_; }

 private:
  Object* object_;
};

// ur_api.h fixes the names of the structures.
using Buffer = ur_mem_handle_t_;
using Context = ur_context_handle_t_;
using Device = ur_device_handle_t_;
using Event = ur_event_handle_t_;
using Kernel = ur_kernel_handle_t_;
using Program = ur_program_handle_t_;
using Queue = ur_queue_handle_t_;

}  // namespace usmarray::cuda
