# For the C++ and the Python tests.
add_library(gate SHARED gate.cpp)
target_include_directories(gate SYSTEM PRIVATE ${USMARRAY_UR_INCLUDE_DIR})
target_link_libraries(gate PRIVATE sycl_runtime Threads::Threads ${CMAKE_DL_LIBS})

set(CMAKE_UNITY_BUILD OFF)

# The public API, through the shared library and without a SYCL flag.
add_executable(usmarray_tests array.cpp fuse.cpp runtime.cpp)
target_link_libraries(usmarray_tests PRIVATE
    gate usmarray::usmarray dlpack::dlpack Threads::Threads Catch2::Catch2WithMain)
add_test(NAME api COMMAND usmarray_tests)

# The layers that need no device.
add_executable(usmarray_planning_tests layout.cpp numbers.cpp plan.cpp)
target_link_libraries(usmarray_planning_tests PRIVATE usmarray_core usmarray_plan Catch2::Catch2WithMain)
add_test(NAME planning COMMAND usmarray_planning_tests)

# For the Python tests.
foreach(preload disguise scarcity)
  add_library(${preload} MODULE ${preload}.cpp)
  target_include_directories(${preload} SYSTEM PRIVATE ${USMARRAY_UR_INCLUDE_DIR})
  target_link_libraries(${preload} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
