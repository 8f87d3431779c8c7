cmake_minimum_required(VERSION 3.28)
project(tinynp LANGUAGES CXX)

find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(nanobind CONFIG REQUIRED)
execute_process(COMMAND ${Python_EXECUTABLE} -m usmarray --cmake-dir
                OUTPUT_VARIABLE usmarray_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(usmarray REQUIRED)

nanobind_add_module(_kernels STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS src/kernels.cpp)
target_link_libraries(_kernels PRIVATE usmarray::usmarray)
usmarray_use_sycl(_kernels)

install(TARGETS _kernels LIBRARY DESTINATION tinynp)
