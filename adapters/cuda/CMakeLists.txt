# Only headers are needed: the driver is opened at run time, and the loader opens us.
find_path(USMARRAY_UR_INCLUDE_DIR ur_api_funcs.def REQUIRED)
find_path(USMARRAY_CUDA_INCLUDE_DIR cuda.h PATH_SUFFIXES targets/x86_64-linux/include REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(usmarray_cuda_adapter SHARED ${sources})
target_include_directories(usmarray_cuda_adapter PRIVATE .)
target_compile_features(usmarray_cuda_adapter PRIVATE cxx_std_20)
target_include_directories(usmarray_cuda_adapter SYSTEM PRIVATE
  ${USMARRAY_UR_INCLUDE_DIR} ${USMARRAY_CUDA_INCLUDE_DIR})
target_link_libraries(usmarray_cuda_adapter PRIVATE fmt::fmt-header-only ${CMAKE_DL_LIBS})

# nodelete: handles point into this library, and some outlive the loader's dlclose.
target_link_options(usmarray_cuda_adapter PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/loader/exports.map"
  "LINKER:-z,nodelete"
  $<$<CXX_COMPILER_ID:IntelLLVM>:-static-intel>)

# The version is in the suffix, not in SOVERSION, because a wheel cannot hold symbolic links.
set_target_properties(usmarray_cuda_adapter PROPERTIES
  OUTPUT_NAME ur_adapter_cuda
  SUFFIX .so.0
  CXX_VISIBILITY_PRESET hidden
  UNITY_BUILD OFF
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/loader/exports.map)
