// The adapter's only exports, which hand the dispatch table to a loader whose layout matches ours.
#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>

#include "loader/dispatch.hpp"

namespace usmarray::cuda {
namespace {

struct Slice {
  const char* getter;
  std::size_t begin, end;  // in bytes

  std::size_t slots() const { return (end - begin) / sizeof(void*); }
};

#define SLICE(name, first, next)                                                              \
  constexpr Slice name##_slice{"urGet" #name "ProcAddrTable", offsetof(DispatchTable, first), \
                               offsetof(DispatchTable, next)};
#include "loader/slices.def"
#undef SLICE

constexpr std::array slices{
#define SLICE(name, first, next) name##_slice,
#include "loader/slices.def"
#undef SLICE
};

// The loader exports getters of the same names, and they call ours: while we measure, we are re-entered.
thread_local bool measuring = false;

// How far the loader's own getter writes, in slots, or 0 if it has no such getter.
std::size_t slots_in_loader(void* loader, const Slice& slice) {
  using Getter = ur_result_t (*)(ur_api_version_t, void*);
  const auto getter = reinterpret_cast<Getter>(dlsym(loader, slice.getter));
  if (getter == nullptr) return 0;

  constexpr std::uintptr_t untouched = UINTPTR_MAX;  // not null, which a loader with one adapter writes
  std::array<std::uintptr_t, 256> slots;
  slots.fill(untouched);
  measuring = true;
  getter(UR_API_VERSION_CURRENT, slots.data());
  measuring = false;
  // Not a count of the written ones: the loader skips the slot that its header does not list.
  std::size_t length = slots.size();
  while (length > 0 && slots[length - 1] == untouched) --length;
  return length;
}

void require_known_loader() {
  const std::unique_ptr<void, int (*)(void*)> loader(dlopen("libur_loader.so.0", RTLD_LAZY | RTLD_NOLOAD),
                                                     dlclose);
  if (!loader) throw Error("libur_loader.so.0 is not loaded");
  for (const Slice& slice : slices) {
    const std::size_t found = slots_in_loader(loader.get(), slice);
    if (found != slice.slots()) throw Error("{} has {} slots, not {}", slice.getter, found, slice.slots());
  }
}

// The version number alone does not settle the layout: loaders that differ have shared one.
bool is_known_runtime(ur_api_version_t version) {
  try {
    if (version != UR_API_VERSION_CURRENT)
      throw Error("its interface is version {}.{}", UR_MAJOR_VERSION(version), UR_MINOR_VERSION(version));
    require_known_loader();
    return true;
  } catch (const Error& error) {
    // The loader drops a refusing adapter without a word, and the GPUs would just be missing.
    std::fprintf(stderr,
                 "usmarray: NVIDIA GPUs are off, because the CUDA adapter does not know this SYCL runtime "
                 "(%s); use Intel's 2025.3 runtime\n",
                 error.what());
    return false;
  }
}

ur_result_t hand_over(const Slice& slice, ur_api_version_t version, void* out) {
  if (measuring) return UR_RESULT_SUCCESS;
  if (out == nullptr) return UR_RESULT_ERROR_INVALID_NULL_POINTER;
  static const bool known = is_known_runtime(version);
  if (!known) return UR_RESULT_ERROR_UNSUPPORTED_VERSION;
  const auto* table = reinterpret_cast<const std::byte*>(&dispatch_table());
  std::memcpy(out, table + slice.begin, slice.end - slice.begin);
  return UR_RESULT_SUCCESS;
}

}  // namespace

const DispatchTable& dispatch_table() {
  static const DispatchTable served = [] {
    DispatchTable table;
    for (auto serve : {serve_buffer, serve_buffer_transfer, serve_context, serve_device, serve_device_info,
                       serve_event, serve_kernel, serve_launch, serve_memory, serve_platform, serve_program,
                       serve_queue, serve_transfer}) {
      serve(table);
    }
    return table;
  }();
  return served;
}

#define SLICE(name, first, next)                                                                             \
  extern "C" [[gnu::visibility("default")]] ur_result_t urGet##name##ProcAddrTable(ur_api_version_t version, \
                                                                                   void* out) {              \
    return hand_over(name##_slice, version, out);                                                            \
  }
#include "loader/slices.def"
#undef SLICE

}  // namespace usmarray::cuda
