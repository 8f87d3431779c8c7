// A program is a compiled image (a fat binary or PTX) for each of its devices. Building loads them.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "context.hpp"

namespace usmarray::cuda {

struct Module {
  Device* device;
  std::string image;  // a string, because PTX has to end in a null
  CUmodule native = nullptr;
  std::string failure{};  // of the last attempt to load it
};

}  // namespace usmarray::cuda

struct ur_program_handle_t_ : usmarray::cuda::CountedHandle {
  explicit ur_program_handle_t_(ur_context_handle_t context) : context(context) {}
  ~ur_program_handle_t_();

  const usmarray::cuda::Retained<ur_context_handle_t_> context;
  // By kernel name; fixed before the handle is given out.
  std::map<std::string, usmarray::cuda::Extent> required_group_sizes;

  std::mutex mutex;  // guards what building changes: each module's `native` and `failure`
  std::vector<usmarray::cuda::Module> modules;
};
