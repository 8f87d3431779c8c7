// A program is a compiled image (a fat binary or PTX) for each of its devices. Building loads them.
// A kernel is one function of a program, on each device that it was built for, and its arguments.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "memory.hpp"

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

namespace usmarray::cuda {

// Storage is kept from launch to launch, so only a kernel's first launch allocates.
class Arguments {
 public:
  void set_value(std::size_t index, const void* value, std::size_t size);
  void set_local(std::size_t index, std::size_t size);
  void set_buffer(std::size_t index, const Buffer* buffer);

  // Brings the buffers to `device` and writes their addresses, which hold while `residence` does. It
  // stays empty if there are none, so that other launches share no lock.
  void place_buffers(Device& device, std::optional<Residence>& residence);

  // Places the local accessors in dynamic shared memory and gives its size. Call it before pointers().
  std::size_t lay_out_local_memory();

  // As cuLaunchKernel takes them.
  void** pointers() { return pointers_.data(); }

 private:
  struct Argument {
    std::vector<std::byte> value;  // empty until set
    std::optional<std::size_t> local_size;
    const Buffer* buffer = nullptr;  // the caller keeps it alive until the launch
  };

  std::vector<Argument> arguments_;
  std::vector<void*> pointers_;  // pointers_[i] == arguments_[i].value.data()
};

struct Function {
  int attribute(CUfunction_attribute which) const;

  Device* device;
  CUfunction native = nullptr;
  std::size_t max_group_size = 0;
  std::size_t local_memory_granted = 0;  // how much dynamic shared memory a launch may ask for
};

}  // namespace usmarray::cuda

struct ur_kernel_handle_t_ : usmarray::cuda::CountedHandle {
  ur_kernel_handle_t_(ur_program_handle_t program, const char* name);

  usmarray::cuda::Function& function_on(const ur_device_handle_t_& device);

  const usmarray::cuda::Retained<ur_program_handle_t_> program;
  const std::string name;
  std::optional<usmarray::cuda::Extent> required_group_size;
  std::vector<usmarray::cuda::Function> functions;

  // Guards `arguments` and `local_memory_granted`, so that a launch never sees half of an argument. To
  // keep a whole set and its launch together is up to the caller; SYCL has a lock per kernel for that.
  std::mutex mutex;
  usmarray::cuda::Arguments arguments;
};
