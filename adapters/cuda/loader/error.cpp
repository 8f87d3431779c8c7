#include "loader/error.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <new>

namespace usmarray::cuda {
namespace {

thread_local LastError last{};

ur_result_t report(const char* entry_point, const char* text, ur_result_t result,
                   CUresult cause = CUDA_SUCCESS) {
  std::snprintf(last.message, sizeof last.message, "%s: %s", entry_point, text);
  last.cause = cause;
  return result;
}

}  // namespace

Error::Error(ur_result_t result, CUresult cause, fmt::string_view format, fmt::format_args args)
    : std::runtime_error(fmt::vformat(format, args)), result_(result), cause_(cause) {}

const LastError& last_error() { return last; }

ur_result_t report_current_exception(const char* entry_point) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(entry_point, error.what(), error.result(), error.cause());
  } catch (const std::bad_alloc&) {
    return report(entry_point, "out of host memory", UR_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  } catch (const std::exception& error) {
    return report(entry_point, error.what(), UR_RESULT_ERROR_ADAPTER_SPECIFIC);
  }
}

ur_result_t report_unimplemented(const char* entry_point) noexcept {
  return report(
      entry_point,
      "not implemented by usmarray's CUDA adapter, which runs precompiled kernels on USM and buffers; "
      "do without this feature, or load an adapter that has it",
      UR_RESULT_ERROR_ADAPTER_SPECIFIC);
}

}  // namespace usmarray::cuda
