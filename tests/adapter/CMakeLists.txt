set(CMAKE_UNITY_BUILD OFF)

find_path(USMARRAY_UR_INCLUDE_DIR ur_api_funcs.def REQUIRED)
find_path(USMARRAY_CUDA_INCLUDE_DIR cuda.h PATH_SUFFIXES targets/x86_64-linux/include REQUIRED)
find_library(USMARRAY_UR_LOADER ur_loader REQUIRED)
find_package(Threads REQUIRED)

# In a folder of its own, so that only a process that asks for it takes it for the driver.
add_library(stand_in_cuda SHARED stand_in/devices.cpp stand_in/memory.cpp stand_in/state.cpp stand_in/work.cpp)
target_include_directories(stand_in_cuda SYSTEM PUBLIC ${USMARRAY_CUDA_INCLUDE_DIR})
target_link_options(stand_in_cuda PRIVATE $<$<CXX_COMPILER_ID:IntelLLVM>:-static-intel>)
set_target_properties(stand_in_cuda PROPERTIES
  OUTPUT_NAME cuda
  SUFFIX .so.1
  CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/stand-in)

add_executable(adapter_tests
  buffers.cpp
  devices.cpp
  errors.cpp
  fixture.cpp
  kernels.cpp
  memory.cpp
  queues.cpp)
target_include_directories(adapter_tests SYSTEM PRIVATE ${USMARRAY_UR_INCLUDE_DIR})
target_compile_definitions(adapter_tests PRIVATE ADAPTER_PATH="$<TARGET_FILE:usmarray_cuda_adapter>")
# Linking the stand-in puts it in the process, where the adapter's dlopen finds it by soname.
target_link_libraries(adapter_tests PRIVATE
  stand_in_cuda ${USMARRAY_UR_LOADER} Catch2::Catch2WithMain Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(adapter_tests usmarray_cuda_adapter)

add_test(NAME adapter COMMAND adapter_tests)
# With a single adapter the loader passes calls straight through, and fills its tables another way.
add_test(NAME adapter.alone COMMAND adapter_tests)
set_tests_properties(adapter.alone PROPERTIES
  ENVIRONMENT UR_ADAPTERS_FORCE_LOAD=$<TARGET_FILE:usmarray_cuda_adapter>)

# These concern what happens once in a process, so each has a process of its own.
foreach(tag IN ITEMS lazy-context no-device unknown-runtime)
  add_test(NAME adapter.${tag} COMMAND adapter_tests "[${tag}]")
endforeach()
