cmake_minimum_required(VERSION 3.28)
project(program LANGUAGES CXX)

find_package(usmarray REQUIRED)
add_executable(program program.cpp)
target_link_libraries(program PRIVATE usmarray::usmarray)
