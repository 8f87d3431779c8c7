#include "kernel.hpp"

#include <memory>
#include <string_view>

#include "loader/reply.hpp"

ur_program_handle_t_::~ur_program_handle_t_() {
  for (const auto& module : modules) {
    if (module.native == nullptr) continue;
    destroy_on(*module.device, usmarray::cuda::driver().cuModuleUnload, module.native);
  }
}

namespace usmarray::cuda {
namespace {

// The compiler stores a 64-bit length, then one 32-bit size for each dimension.
Extent parse_group_size(const ur_program_metadata_t& entry) {
  constexpr std::size_t header = sizeof(std::uint64_t);
  std::array<std::uint32_t, 3> sizes{1, 1, 1};
  if (entry.size <= header || entry.size > header + sizeof sizes)
    throw Error("{} has {} bytes, which is not one to three sizes", entry.pName, entry.size);
  std::memcpy(sizes.data(), static_cast<const char*>(entry.value.pData) + header, entry.size - header);
  return {sizes[0], sizes[1], sizes[2]};
}

void read_metadata(Program& program, const ur_program_properties_t& properties) {
  constexpr std::string_view suffix = "@reqd_work_group_size";
  for (const ur_program_metadata_t& entry : std::span(properties.pMetadatas, properties.count)) {
    std::string_view name = entry.pName;
    if (!name.ends_with(suffix)) continue;
    name.remove_suffix(suffix.size());
    program.required_group_sizes.emplace(name, parse_group_size(entry));
  }
}

void create(Context* context, std::uint32_t count, Device** devices, std::size_t* sizes,
            const std::uint8_t** images, const ur_program_properties_t* properties, Program** out) {
  auto program = std::make_unique<Program>(context);
  for (std::uint32_t index = 0; index < count; ++index)
    program->modules.push_back(
        {devices[index], {reinterpret_cast<const char*>(images[index]), sizes[index]}});
  if (properties != nullptr) read_metadata(*program, *properties);
  *out = program.release();
}

Module& module_for(Program& program, Device* device) {
  const auto found = std::ranges::find(program.modules, device, &Module::device);
  if (found == program.modules.end()) throw Error("the program has no image for GPU {}", device->ordinal);
  return *found;
}

// After a failed build SYCL shows the build log and not the last error, so the text goes to both.
void load(Module& module) {
  if (module.native != nullptr) return;
  std::array<char, 4096> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, options.size()> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  try {
    const ContextScope scope(*module.device);
    CUmodule loaded = nullptr;
    driver().cuModuleLoadDataEx(&loaded, module.image.c_str(), options.size(), options.data(), values.data());
    module.native = loaded;
    module.failure.clear();
  } catch (const Error& error) {
    module.failure = error.what();
    if (error.cause() == CUDA_ERROR_NO_BINARY_FOR_GPU ||
        error.cause() == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
      module.failure += "; rebuild with --cuda-gpu-arch set to this GPU";
    }
    if (log.front() != '\0') module.failure.append("\n").append(log.data());
    throw Error(UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, error.cause(), "{}",
                fmt::make_format_args(module.failure));
  }
}

void build_for(Program* program, std::uint32_t count, Device** devices, const char*) {
  const std::scoped_lock lock(program->mutex);
  for (Device* device : std::span(devices, count)) load(module_for(*program, device));
}

void build(Context*, Program* program, const char*) {
  const std::scoped_lock lock(program->mutex);
  for (Module& module : program->modules) load(module);
}

template <class T, class Projection>
std::vector<T> for_each_module(const Program& program, Projection projection) {
  std::vector<T> values(program.modules.size());
  std::ranges::transform(program.modules, values.begin(), projection);
  return values;
}

// Unlike other answers, this one goes to buffers that the caller lists.
void copy_images(const Program& program, const Reply& reply) {
  const std::size_t count = program.modules.size();
  if (reply.size_out != nullptr) *reply.size_out = count * sizeof(char*);
  if (reply.destination == nullptr) return;
  if (reply.capacity < count * sizeof(char*)) throw Error("the program's images need {} buffers", count);
  auto* const* buffers = static_cast<char* const*>(reply.destination);
  for (std::size_t index = 0; index < count; ++index) {
    if (buffers[index] != nullptr) std::ranges::copy(program.modules[index].image, buffers[index]);
  }
}

void get_info(Program* program, ur_program_info_t query, std::size_t capacity, void* out,
              std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  const auto image_size = [](const Module& module) { return module.image.size(); };
  switch (query) {
    case UR_PROGRAM_INFO_REFERENCE_COUNT: return reply.value<std::uint32_t>(program->references);
    case UR_PROGRAM_INFO_CONTEXT: return reply.value<Context*>(program->context.get());
    case UR_PROGRAM_INFO_NUM_DEVICES: return reply.value<std::uint32_t>(program->modules.size());
    case UR_PROGRAM_INFO_DEVICES:
      return reply.array<Device*>(for_each_module<Device*>(*program, &Module::device));
    case UR_PROGRAM_INFO_BINARY_SIZES:
      return reply.array<std::size_t>(for_each_module<std::size_t>(*program, image_size));
    case UR_PROGRAM_INFO_BINARIES: return copy_images(*program, reply);
    default: throw_unknown_query(query);
  }
}

ur_program_build_status_t build_status(const Module& module) {
  if (module.native != nullptr) return UR_PROGRAM_BUILD_STATUS_SUCCESS;
  return module.failure.empty() ? UR_PROGRAM_BUILD_STATUS_NONE : UR_PROGRAM_BUILD_STATUS_ERROR;
}

void get_build_info(Program* program, Device* device, ur_program_build_info_t query, std::size_t capacity,
                    void* out, std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  const std::scoped_lock lock(program->mutex);
  const Module& module = module_for(*program, device);
  switch (query) {
    case UR_PROGRAM_BUILD_INFO_STATUS: return reply.value<ur_program_build_status_t>(build_status(module));
    case UR_PROGRAM_BUILD_INFO_OPTIONS: return reply.text("");
    case UR_PROGRAM_BUILD_INFO_LOG: return reply.text(module.failure);
    case UR_PROGRAM_BUILD_INFO_BINARY_TYPE:
      return reply.value<ur_program_binary_type_t>(UR_PROGRAM_BINARY_TYPE_EXECUTABLE);
    default: throw_unknown_query(query);
  }
}

}  // namespace

void serve_program(DispatchTable& table) {
  table.urProgramCreateWithBinary.serve<create>();
  table.urProgramBuild.serve<build>();
  table.urProgramBuildExp.serve<build_for>();
  table.urProgramRetain.serve<retain<Program>>();
  table.urProgramRelease.serve<release<Program>>();
  table.urProgramGetInfo.serve<get_info>();
  table.urProgramGetBuildInfo.serve<get_build_info>();
}

}  // namespace usmarray::cuda
