# Turns USMARRAY_TARGETS into compiler flags. It is installed with the package.

# The compute capability of the NVIDIA card in USMARRAY_TARGETS, as in 90, or 0.
function(usmarray_nvidia_arch result)
  set(arch 0)
  set(named FALSE)
  foreach(target IN LISTS USMARRAY_TARGETS)
    if(target STREQUAL "native")
      execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                      OUTPUT_VARIABLE cards ERROR_QUIET)
      string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
      if(cards AND NOT named)
        list(SORT cards COMPARE NATURAL)
        list(GET cards 0 oldest)
        string(REPLACE "." "" arch ${oldest})
      endif()
    elseif(target MATCHES "^sm_([0-9]+)$")
      if(named)
        message(FATAL_ERROR "USMARRAY_TARGETS names two NVIDIA cards; name the older, whose code also runs on the newer.")
      endif()
      set(named TRUE)
      set(arch ${CMAKE_MATCH_1})
    elseif(NOT target MATCHES "^(intel|cpu|none)$")
      message(FATAL_ERROR "USMARRAY_TARGETS has '${target}'; use native, sm_NN (as in sm_90), intel or none.")
    endif()
  endforeach()
  set(${result} ${arch} PARENT_SCOPE)
endfunction()

# The folder that holds the SYCL compiler's bin and lib.
function(usmarray_toolchain result)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
    message(FATAL_ERROR "SYCL code needs Intel's icpx, not ${CMAKE_CXX_COMPILER_ID}; configure with CXX=icpx.")
  endif()
  cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH bin)
  cmake_path(GET bin PARENT_PATH toolchain)
  set(${result} ${toolchain} PARENT_SCOPE)
endfunction()

# The target triples of the GPUs, as a list, and the flags that go with them.
function(usmarray_gpu_flags triples_result flags_result)
  usmarray_toolchain(toolchain)
  usmarray_nvidia_arch(nvidia_arch)
  set(triples "")
  set(flags -fsycl --offload-compress --offload-compression-level=19
      -foffload-fp32-prec-div -foffload-fp32-prec-sqrt)

  if(nvidia_arch)
    list(APPEND triples nvptx64-nvidia-cuda)
    list(APPEND flags
         "SHELL:-Xsycl-target-backend=nvptx64-nvidia-cuda --cuda-gpu-arch=sm_${nvidia_arch}"
         -Wno-unknown-cuda-version
         "SHELL:-Xcuda-fatbinary --compress=false" # --offload-compress makes half as much of the PTX
         "SHELL:-mllvm -enable-global-offset=false") # or every kernel is emitted twice
    # The compiler wants CUDA in one folder; conda spreads it over several.
    if(EXISTS ${toolchain}/nvvm)
      file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/cuda)
      foreach(folder bin nvvm targets/x86_64-linux/include targets/x86_64-linux/lib)
        cmake_path(GET folder FILENAME name)
        file(CREATE_LINK ${toolchain}/${folder} ${CMAKE_BINARY_DIR}/cuda/${name} SYMBOLIC)
      endforeach()
      list(APPEND flags --cuda-path=${CMAKE_BINARY_DIR}/cuda)
    endif()
  endif()

  if("intel" IN_LIST USMARRAY_TARGETS)
    list(APPEND triples spir64)
  endif()

  set(${triples_result} "${triples}" PARENT_SCOPE)
  set(${flags_result} "${flags}" PARENT_SCOPE)
endfunction()

# Compiles and links `target` as SYCL, ahead of time and with correctly rounded arithmetic.
function(usmarray_use_sycl target)
  usmarray_toolchain(toolchain)
  usmarray_gpu_flags(triples flags)
  list(PREPEND triples spir64_x86_64)
  list(APPEND flags "SHELL:-Xsycl-target-backend=spir64_x86_64 -march=avx2")
  list(JOIN triples "," triples)
  list(APPEND flags -fsycl-targets=${triples})
  # CMake takes the compiler's own library folder for a system one, and would leave it out of the run path.
  target_link_options(${target} PRIVATE ${flags} -static-intel LINKER:-rpath,${toolchain}/lib)
  list(FILTER flags EXCLUDE REGEX -Xcuda-fatbinary)
  # icpx defaults to fast math, in host code too, and `precise` alone still contracts a * b + c.
  target_compile_options(${target} PRIVATE ${flags} -fp-model=precise -ffp-contract=off -Wno-overriding-option
                         -fno-sycl-id-queries-fit-in-int)
endfunction()
