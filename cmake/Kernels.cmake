# What this project's own build adds to Sycl.cmake.

usmarray_toolchain(USMARRAY_TOOLCHAIN)
usmarray_nvidia_arch(USMARRAY_NVIDIA_ARCH)
string(REGEX MATCH intel USMARRAY_INTEL_GPUS "${USMARRAY_TARGETS}")

# Files without SYCL get its arithmetic and its run path too.
add_compile_options(-fp-model=precise -ffp-contract=off -Wno-overriding-option)
add_link_options(-static-intel LINKER:-rpath,${USMARRAY_TOOLCHAIN}/lib LINKER:-rpath-link,${USMARRAY_TOOLCHAIN}/lib)

function(compile_kernels target)
  usmarray_use_sycl(${target})
  # Device code is finished file by file, so that builds are parallel and incremental.
  set(flags -fno-sycl-rdc -fsycl-device-code-split=per_source)
  target_compile_options(${target} PRIVATE ${flags})
  target_link_options(${target} PRIVATE ${flags})
  target_compile_definitions(${target} PRIVATE
      "SYCL_EXTERNAL=__attribute__((sycl_device))" # -fno-sycl-rdc leaves it undefined, and <cmath> needs it
      USMARRAY_NVIDIA_ARCH=${USMARRAY_NVIDIA_ARCH}
      USMARRAY_INTEL_GPUS=$<BOOL:${USMARRAY_INTEL_GPUS}>)
  # The CPU back end would turn each out-of-line function into a masked copy that gathers every load,
  # 40 times slower than the scalar function that kernels/cpu_tiles.hpp calls from one lane.
  set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
      env CL_CONFIG_LLVM_OPTIONS=-sycl-enable-direct-function-call-vectorization=false
      ${CMAKE_CXX_COMPILER_LAUNCHER})
endfunction()
