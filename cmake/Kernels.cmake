# What this project's own build adds to Sycl.cmake.

usmarray_toolchain(USMARRAY_TOOLCHAIN)
usmarray_nvidia_images(USMARRAY_PTX USMARRAY_CUBINS)
list(JOIN USMARRAY_CUBINS "," USMARRAY_CUBINS)
string(REGEX MATCH intel USMARRAY_INTEL_GPUS "${USMARRAY_TARGETS}")

# Files without SYCL get its arithmetic and its run path too.
add_compile_options(-fp-model=precise -ffp-contract=off -Wno-overriding-option)
# A small operation makes many short calls, for which the linker's stubs and Intel's memcpy are slow.
add_compile_options(-fno-plt -no-intel-lib=libirc)
add_link_options(-static-intel LINKER:-rpath,${USMARRAY_TOOLCHAIN}/lib LINKER:-rpath-link,${USMARRAY_TOOLCHAIN}/lib)

# SYCL's host interface, for files without kernels and for the link.
add_library(sycl_runtime INTERFACE)
target_include_directories(sycl_runtime SYSTEM INTERFACE ${USMARRAY_TOOLCHAIN}/include)
target_compile_definitions(sycl_runtime INTERFACE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING
    USMARRAY_GPUS=$<BOOL:${USMARRAY_PTX}${USMARRAY_INTEL_GPUS}>)
target_link_libraries(sycl_runtime INTERFACE ${USMARRAY_TOOLCHAIN}/lib/libsycl.so)

block()
  usmarray_gpu_flags(gpu_triples gpu_flags)
  list(JOIN gpu_triples "," gpu_triples)
  list(TRANSFORM gpu_flags REPLACE "^([^S].*)" "'\\1'")
  list(TRANSFORM gpu_flags REPLACE "^SHELL:" "")
  list(JOIN gpu_flags " " gpu_flags)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/workarounds/compile_kernels.sh.in compile_kernels.sh @ONLY)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/workarounds/opencl-aot.in back_end/opencl-aot @ONLY
                 FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endblock()

# For an object library. Its kernels are finished file by file, so that builds are parallel and incremental.
function(compile_kernels target)
  usmarray_use_sycl(${target})
  target_compile_options(${target} PRIVATE -fno-sycl-rdc -fsycl-device-code-split=per_source -B${PROJECT_BINARY_DIR}/back_end
      -Wno-sycl-aspect-mismatch) # kernel_images.hpp names aspects only to split images
  # -fno-sycl-rdc leaves it undefined, and <cmath> needs it.
  target_compile_definitions(${target} PRIVATE "SYCL_EXTERNAL=__attribute__((sycl_device))")
  set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
      bash ${PROJECT_BINARY_DIR}/compile_kernels.sh ${CMAKE_CXX_COMPILER_LAUNCHER})
endfunction()
