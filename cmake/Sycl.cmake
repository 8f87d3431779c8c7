# Turns USMARRAY_TARGETS into compiler flags. It is installed with the package.

# The compute capabilities of the NVIDIA cards in USMARRAY_TARGETS, as in 75;90, from the oldest.
function(usmarray_nvidia_archs result)
  set(archs "")
  foreach(target IN LISTS USMARRAY_TARGETS)
    if(target STREQUAL "native")
      execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                      OUTPUT_VARIABLE cards ERROR_QUIET)
      string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
      list(FILTER cards EXCLUDE REGEX "^[0-6]\\.")
      string(REPLACE "." "" cards "${cards}")
      list(APPEND archs ${cards})
    elseif(target MATCHES "^sm_([0-9]+)$")
      if(CMAKE_MATCH_1 LESS 70)
        message(FATAL_ERROR "USMARRAY_TARGETS has ${target}, whose 48 KiB of shared memory is too little; use sm_70 or later.")
      endif()
      list(APPEND archs ${CMAKE_MATCH_1})
    elseif(NOT target MATCHES "^(intel|cpu|none)$")
      message(FATAL_ERROR "USMARRAY_TARGETS has '${target}'; use native, sm_NN (as in sm_90), intel or none.")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES archs)
  list(SORT archs COMPARE NATURAL)
  set(${result} "${archs}" PARENT_SCOPE)
endfunction()

# The architecture that the PTX is written for, and those that get machine code from it. The PTX is for the oldest
# card, or an older one that the compiler knows. A card that ptxas does not know gets the code of its generation,
# if that is known, and else runs the PTX. Both are empty without an NVIDIA card.
function(usmarray_nvidia_images ptx_result cubins_result)
  usmarray_nvidia_archs(archs)
  set(ptx "")
  set(cubins "")
  if(archs)
    list(GET archs 0 ptx)
    if(ptx GREATER 90)
      set(ptx 90)
    elseif(NOT ptx MATCHES "^(75|86|89)$")
      math(EXPR ptx "${ptx} / 10 * 10")
    endif()
    usmarray_toolchain(toolchain)
    find_program(USMARRAY_PTXAS ptxas HINTS ${toolchain}/bin PATHS /usr/local/cuda/bin REQUIRED)
    execute_process(COMMAND ${USMARRAY_PTXAS} --help OUTPUT_VARIABLE known)
    foreach(arch IN LISTS archs)
      math(EXPR generation "${arch} / 10 * 10")
      if(known MATCHES "'sm_${arch}'")
        list(APPEND cubins ${arch})
      elseif(known MATCHES "'sm_${generation}'")
        list(APPEND cubins ${generation})
      endif()
    endforeach()
    list(REMOVE_DUPLICATES cubins)
  endif()
  set(${ptx_result} "${ptx}" PARENT_SCOPE)
  set(${cubins_result} "${cubins}" PARENT_SCOPE)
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
  usmarray_nvidia_images(ptx cubins)
  set(triples "")
  set(flags -fsycl --offload-compress --offload-compression-level=19
      -foffload-fp32-prec-div -foffload-fp32-prec-sqrt)

  if(ptx)
    # The folder's name changes the command line with the architectures, and so makes the build start anew.
    string(JOIN "_" tools ${CMAKE_BINARY_DIR}/sm ${cubins})
    list(JOIN cubins " " cubins)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/workarounds/fatbinary.in ${tools}/fatbinary @ONLY
                   FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    list(APPEND triples nvptx64-nvidia-cuda)
    list(APPEND flags -B${tools}
         "SHELL:-Xsycl-target-backend=nvptx64-nvidia-cuda --cuda-gpu-arch=sm_${ptx}"
         -Wno-unknown-cuda-version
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
  # icpx defaults to fast math, in host code too, and `precise` alone still contracts a * b + c.
  target_compile_options(${target} PRIVATE ${flags} -fp-model=precise -ffp-contract=off -Wno-overriding-option
                         -fno-sycl-id-queries-fit-in-int)
endfunction()
