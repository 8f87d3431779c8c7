// The two ways in which Unified Runtime returns data of a size that the caller may not know.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>

#include "loader/error.hpp"

namespace usmarray::cuda {

// The last three arguments of every GetInfo function.
struct Reply {
  std::size_t capacity;
  void* destination;
  std::size_t* size_out;

  // The type is spelled out at each call, because the caller reads exactly the one in ur_api.h.
  template <class T>
  void value(const std::type_identity_t<T>& answer) const {
    array<T>({&answer, 1});
  }

  void text(const std::string& answer) const { array<char>({answer.c_str(), answer.size() + 1}); }

  template <class T>
  void array(std::span<const T> answer) const {
    const std::size_t size = answer.size_bytes();
    if (size_out != nullptr) *size_out = size;
    if (destination == nullptr || size == 0) return;
    if (capacity < size)
      throw Error(UR_RESULT_ERROR_INVALID_SIZE, CUDA_SUCCESS, "the answer takes {} bytes, but there are {}",
                  fmt::make_format_args(size, capacity));
    std::memcpy(destination, static_cast<const void*>(answer.data()), size);
  }
};

// SYCL probes for optional features, and takes this result for "no".
[[noreturn]] inline void throw_unknown_query(int query) {
  throw Error(UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION, CUDA_SUCCESS, "query {} is not supported",
              fmt::make_format_args(query));
}

// The last three arguments of the functions that list handles.
template <class T>
void reply_with_list(std::span<T* const> all, std::uint32_t capacity, T** out, std::uint32_t* count_out) {
  if (count_out != nullptr) *count_out = static_cast<std::uint32_t>(all.size());
  if (out != nullptr) std::copy_n(all.begin(), std::min<std::size_t>(capacity, all.size()), out);
}

}  // namespace usmarray::cuda
