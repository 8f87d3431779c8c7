# Turns USMARRAY_TARGETS into compiler flags, and provides usmarray_use_sycl(target).

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  message(FATAL_ERROR "usmarray is built with Intel's icpx, not ${CMAKE_CXX_COMPILER_ID}; ./dev installs it.")
endif()
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_bin)
cmake_path(GET compiler_bin PARENT_PATH USMARRAY_TOOLCHAIN)

# icpx defaults to fast math, in host code too, and `precise` alone still contracts a * b + c.
add_compile_options(-fp-model=precise -ffp-contract=off -Wno-overriding-option)
# CMake takes the compiler's own library folder for a system one, and would leave it out of the run path.
add_link_options(-static-intel LINKER:-rpath,${USMARRAY_TOOLCHAIN}/lib LINKER:-rpath-link,${USMARRAY_TOOLCHAIN}/lib)

set(nvidia_arch 0)
set(intel_gpus 0)
foreach(target IN LISTS USMARRAY_TARGETS)
  if(target STREQUAL "native")
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE cards ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
    if(cards AND NOT nvidia_arch)
      list(SORT cards COMPARE NATURAL)
      list(GET cards 0 oldest)
      string(REPLACE "." "" nvidia_arch ${oldest})
    endif()
  elseif(target MATCHES "^sm_([0-9]+)$")
    if(named_card)
      message(FATAL_ERROR "USMARRAY_TARGETS names two NVIDIA cards; name the older, whose code also runs on the newer.")
    endif()
    set(named_card TRUE)
    set(nvidia_arch ${CMAKE_MATCH_1})
  elseif(target STREQUAL "intel")
    set(intel_gpus 1)
  elseif(NOT target MATCHES "^(cpu|none)$")
    message(FATAL_ERROR "USMARRAY_TARGETS has '${target}'; use native, sm_NN (as in sm_90), intel or none.")
  endif()
endforeach()

set(triples "")
set(USMARRAY_SYCL_FLAGS
    -fsycl
    -fno-sycl-rdc # finishes device code file by file, so that builds are parallel and incremental
    -fsycl-device-code-split=per_source
    --offload-compress
    -foffload-fp32-prec-div
    -foffload-fp32-prec-sqrt)

if(USMARRAY_CPU_KERNELS)
  list(APPEND triples spir64_x86_64)
  list(APPEND USMARRAY_SYCL_FLAGS "SHELL:-Xsycl-target-backend=spir64_x86_64 -march=avx2")
elseif(NOT intel_gpus)
  message(FATAL_ERROR "With USMARRAY_CPU_KERNELS off, USMARRAY_TARGETS must include intel.")
endif()

if(nvidia_arch)
  # The compiler wants CUDA in one folder; conda spreads it over several.
  set(cuda_path ${PROJECT_BINARY_DIR}/cuda)
  file(MAKE_DIRECTORY ${cuda_path})
  foreach(folder bin nvvm targets/x86_64-linux/include targets/x86_64-linux/lib)
    cmake_path(GET folder FILENAME name)
    file(CREATE_LINK ${USMARRAY_TOOLCHAIN}/${folder} ${cuda_path}/${name} SYMBOLIC)
  endforeach()
  list(APPEND triples nvptx64-nvidia-cuda)
  list(APPEND USMARRAY_SYCL_FLAGS
       "SHELL:-Xsycl-target-backend=nvptx64-nvidia-cuda --cuda-gpu-arch=sm_${nvidia_arch}"
       --cuda-path=${cuda_path}
       -Wno-unknown-cuda-version
       "SHELL:-mllvm -enable-global-offset=false") # or every kernel is emitted twice
endif()

if(intel_gpus)
  list(APPEND triples spir64)
endif()

list(JOIN triples "," triples)
list(APPEND USMARRAY_SYCL_FLAGS -fsycl-targets=${triples})
message(STATUS "Kernel targets: ${triples}")

function(usmarray_use_sycl target)
  target_compile_options(${target} PRIVATE ${USMARRAY_SYCL_FLAGS} -fno-sycl-id-queries-fit-in-int)
  target_compile_definitions(${target} PRIVATE
      "SYCL_EXTERNAL=__attribute__((sycl_device))" # -fno-sycl-rdc leaves it undefined, and <cmath> needs it
      USMARRAY_CPU_KERNELS=$<BOOL:${USMARRAY_CPU_KERNELS}>
      USMARRAY_NVIDIA_ARCH=${nvidia_arch}
      USMARRAY_INTEL_GPUS=${intel_gpus})
  # The CPU back end would turn each out-of-line function into a masked copy that gathers every load,
  # 40 times slower than the scalar function that kernels/cpu_tiles.hpp calls from one lane.
  set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
      env CL_CONFIG_LLVM_OPTIONS=-sycl-enable-direct-function-call-vectorization=false
      ${CMAKE_CXX_COMPILER_LAUNCHER})
endfunction()
