// The table through which the loader calls the adapter: function pointers in the order of
// ur_api_funcs.def. loader.cpp verifies that layout against the running loader.
#pragma once

#include <ur_api.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include "loader/error.hpp"

namespace usmarray::cuda {

template <std::size_t Size>
struct EntryName {
  constexpr EntryName(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
  char text[Size]{};
};

template <EntryName Name, class Signature>
class Slot;

// One entry point. Until it is served, it refuses by name.
template <EntryName Name, class... Args>
class Slot<Name, ur_result_t(Args...)> {
 public:
  Slot() {
    pointers_.fill([](Args...) { return report_unimplemented(Name.text); });
  }

  // `Function` takes the entry point's arguments and throws to fail. It need not return a result.
  template <auto Function>
  void serve() {
    pointers_.back() = [](Args... args) {
      try {
        if constexpr (std::is_void_v<decltype(Function(args...))>) {
          Function(args...);
          return UR_RESULT_SUCCESS;
        } else {
          return Function(args...);
        }
      } catch (...) {
        return report_current_exception(Name.text);
      }
    };
  }

  // For requests that hold already, such as flushing a queue that never buffers.
  void serve_as_satisfied() {
    pointers_.back() = [](Args...) { return UR_RESULT_SUCCESS; };
  }

 private:
  // Intel's 2025.3 loader has one slot, before this entry point, that its header does not list.
  static constexpr bool follows_unlisted_slot = std::string_view(Name.text) == "urEnqueueNativeCommandExp";

  std::array<ur_result_t (*)(Args...), follows_unlisted_slot ? 2 : 1> pointers_;
};

struct DispatchTable {
#define _UR_API(entry) Slot<#entry, decltype(::entry)> entry;  // NOLINT(bugprone-reserved-identifier)
#include <ur_api_funcs.def>
#undef _UR_API
};

const DispatchTable& dispatch_table();

// Each is defined in the file of that name.
void serve_buffer(DispatchTable& table);
void serve_buffer_transfer(DispatchTable& table);
void serve_context(DispatchTable& table);
void serve_device(DispatchTable& table);
void serve_device_info(DispatchTable& table);
void serve_event(DispatchTable& table);
void serve_kernel(DispatchTable& table);
void serve_launch(DispatchTable& table);
void serve_memory(DispatchTable& table);
void serve_platform(DispatchTable& table);
void serve_program(DispatchTable& table);
void serve_queue(DispatchTable& table);
void serve_transfer(DispatchTable& table);

}  // namespace usmarray::cuda
