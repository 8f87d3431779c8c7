# A user without a SYCL compiler.
cmake_minimum_required(VERSION 3.28)
project(plain LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  message(FATAL_ERROR "This project shows that g++ will do, but the compiler is ${CMAKE_CXX_COMPILER_ID}.")
endif()

find_package(usmarray 0.1 REQUIRED)
find_package(Threads REQUIRED)
find_package(Catch2 3 REQUIRED)

add_executable(plain_tests plain.cpp)
target_compile_options(plain_tests PRIVATE -Wall -Wextra -Werror)
target_link_libraries(plain_tests PRIVATE usmarray::usmarray usmarray::science Catch2::Catch2WithMain Threads::Threads)
