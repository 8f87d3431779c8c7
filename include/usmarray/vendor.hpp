// For calling a vendor's library on the memory of arrays, in the order of their queue.
#pragma once

#include <dlfcn.h>

#include <array>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "usmarray/core/operation.hpp"

namespace usmarray {

enum class Vendor : std::uint8_t { none, openblas, nvidia, intel };

/// Whose libraries serve a device, by its hardware and USMARRAY_VENDOR. They may not be installed.
Vendor vendor_of(const Device& device);

/// A library that is opened privately, and stays open.
class SharedLibrary {
 public:
  /// Opens the first of `files` that the loader finds. Beside its usual places, it looks where pip puts the
  /// vendors' libraries next to ours.
  explicit SharedLibrary(std::initializer_list<const char*> files);

  bool is_open() const { return handle_ != nullptr; }
  /// Why it is not open, in the loader's words.
  const std::string& error() const { return error_; }
  std::string path() const;

  /// Null if there is none.
  void* find(const std::string& symbol) const { return dlsym(handle_, symbol.c_str()); }

  /// A C function, whose parameters must have exactly the types of the arguments that it is given. Throws
  /// DeviceError if the library lacks it.
  template <class Result = void>
  auto function(const std::string& symbol) const {
    return [address = require(symbol)]<class... Arguments>(Arguments... arguments) {
      return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
    };
  }

 private:
  void* require(const std::string& symbol) const;

  void* handle_ = nullptr;
  std::string error_;
};

/// Lets a language binding load a library from where only it can look, such as Python's path. Call it before
/// you open one, with no lock held. The names are "openblas" and NVIDIA's own, such as "cusolver".
void preload_library(const char* name);

/// The BLAS of a device, which is opened now if it was not yet. Null for `Vendor::none`.
const SharedLibrary* blas_of(const Device& device);

/// BLAS's letter for a floating dtype of single or double precision.
constexpr char blas_letter(DType dtype) {
  return dtype == float32 ? 's' : dtype == float64 ? 'd' : dtype == complex64 ? 'c' : 'z';
}

/// CUDA's `cudaDataType` for a floating dtype.
constexpr int cuda_data_type(DType dtype) {
  return std::array{2, 14, 0, 1, 4, 5}[static_cast<int>(dtype) - static_cast<int>(float16)];
}

/// On a CPU device: waits for the queue, and runs `work`, which may use the memory of the `touched` arrays.
void run_on_host(const Operation& op, const std::vector<Array>& touched, const std::function<void()>& work);

/// For many calls of a library that are each too short for its own threads. Shares `work(0)` to `work(count -
/// 1)` among at most `threads`, if the `operations` of all pay for starting them.
void share_calls(int threads, std::int64_t count, double operations,
                 const std::function<void(std::int64_t)>& work);

struct CudaStream {
  void* handle;  ///< a `cudaStream_t`
  int gpu;       ///< CUDA's number for it
};

/// `enqueue` for a CUDA library. While `work` submits to the stream, that GPU's primary context is current,
/// and no other thread is in such a call for it, so a library needs only one handle for each GPU.
void enqueue_on_stream(const Operation& op, const std::vector<Array>& touched,
                       const std::function<void(CudaStream)>& work);

}  // namespace usmarray
