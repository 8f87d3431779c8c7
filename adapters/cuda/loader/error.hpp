// Inside the adapter a failure is an exception; at its edge it becomes a result code and a message.
#pragma once

#include <cuda.h>
#include <fmt/base.h>
#include <ur_api.h>

#include <stdexcept>

namespace usmarray::cuda {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<const Args&...> format, const Args&... args)
      : Error(UR_RESULT_ERROR_ADAPTER_SPECIFIC, CUDA_SUCCESS, format.get(), fmt::make_format_args(args...)) {}

  // SYCL asks for the message only after UR_RESULT_ERROR_ADAPTER_SPECIFIC, so give another result only
  // where the caller acts on the code.
  Error(ur_result_t result, CUresult cause, fmt::string_view format, fmt::format_args args);

  ur_result_t result() const { return result_; }
  CUresult cause() const { return cause_; }

 private:
  ur_result_t result_;
  CUresult cause_;
};

// Plain data, because a thread's destructors run before the static ones that may still call us.
struct LastError {
  char message[1024];
  CUresult cause;
};

const LastError& last_error();

// Stores the exception being handled as this thread's last error, and gives its result code.
ur_result_t report_current_exception(const char* entry_point) noexcept;

ur_result_t report_unimplemented(const char* entry_point) noexcept;

// The driver may shut down before the destructors that wait for work or free memory. By then the work
// is over and the memory is gone, which is what they wanted.
template <class Action>
void unless_driver_has_exited(Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.cause() != CUDA_ERROR_DEINITIALIZED) throw;
  }
}

}  // namespace usmarray::cuda
