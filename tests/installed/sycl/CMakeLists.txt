# Users with kernels of their own, and with sycl::buffer.
cmake_minimum_required(VERSION 3.28)
project(sycl LANGUAGES CXX)

find_package(usmarray 0.1 REQUIRED)
find_package(Catch2 3 REQUIRED)

function(add_program name source)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -O2 -Wall -Wextra -Werror)
  target_link_libraries(${name} PRIVATE usmarray::usmarray ${ARGN})
  usmarray_use_sycl(${name})
endfunction()

add_program(kernel_tests kernels.cpp Catch2::Catch2WithMain)
add_program(buffer_tests buffers.cpp Catch2::Catch2WithMain)
add_program(launch_bench ../../../bench/launch.cpp)
add_program(buffers_bench ../../../bench/buffers.cpp)
