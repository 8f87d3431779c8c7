cmake_minimum_required(VERSION 3.28)
project(usmarray VERSION 0.1.0 LANGUAGES CXX)

set(USMARRAY_TARGETS native CACHE STRING
    "GPUs to build for besides the CPU, as a list: native (the NVIDIA cards present, if any), sm_NN, intel, none")
option(USMARRAY_PYTHON "Build the Python package" ON)
option(USMARRAY_SCIENCE "Build the second library, with linalg, fft, random and special, and the modules for oneMKL" ON)
option(USMARRAY_TESTS "Build the C++ tests" OFF)
set(USMARRAY_KERNELS_FROM "" CACHE PATH "A finished build whose kernels to link, for one that checks the host code")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra)

include(cmake/Sycl.cmake)
include(cmake/Kernels.cmake)
find_package(fmt REQUIRED)
find_package(dlpack REQUIRED)
find_package(Threads REQUIRED)

# With Python, the library and its headers are installed inside the package.
if(USMARRAY_PYTHON)
  set(USMARRAY_PREFIX usmarray)
else()
  set(USMARRAY_PREFIX .)
endif()

# From site-packages/usmarray/lib to the environment's lib/, where pip puts the SYCL runtime and oneMKL, and to the
# packages of the other vendors' libraries.
set(USMARRAY_RPATH $ORIGIN:$ORIGIN/../../../..)
foreach(package scipy_openblas64 nvidia/cu13 nvidia/cublas nvidia/cusolver nvidia/cufft)
  string(APPEND USMARRAY_RPATH :$ORIGIN/../../${package}/lib)
endforeach()

add_subdirectory(src)
if(USMARRAY_SCIENCE)
  add_subdirectory(src/science)
  add_subdirectory(adapters/onemkl)
endif()
add_subdirectory(adapters/cuda)
add_dependencies(usmarray usmarray_cuda_adapter)
install(TARGETS usmarray_cuda_adapter LIBRARY DESTINATION ${USMARRAY_PREFIX}/lib)
install(TARGETS usmarray EXPORT usmarray LIBRARY DESTINATION ${USMARRAY_PREFIX}/lib INCLUDES DESTINATION ${USMARRAY_PREFIX}/include)
install(DIRECTORY include DESTINATION ${USMARRAY_PREFIX})

include(CMakePackageConfigHelpers)
set(package ${USMARRAY_PREFIX}/lib/cmake/usmarray)
configure_file(cmake/usmarrayConfig.cmake.in usmarrayConfig.cmake @ONLY)
write_basic_package_version_file(usmarrayConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT usmarray NAMESPACE usmarray:: FILE Targets.cmake DESTINATION ${package})
install(FILES cmake/Sycl.cmake ${PROJECT_BINARY_DIR}/usmarrayConfig.cmake ${PROJECT_BINARY_DIR}/usmarrayConfigVersion.cmake
        DESTINATION ${package})
install(FILES cmake/workarounds/fatbinary.in DESTINATION ${package}/workarounds)
include(cmake/workarounds/CxxLibrary.cmake)

if(USMARRAY_PYTHON)
  add_subdirectory(python)
  include(cmake/Wheel.cmake)
endif()

if(USMARRAY_TESTS)
  enable_testing()
  find_package(Catch2 3 REQUIRED)
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/adapter)
endif()
