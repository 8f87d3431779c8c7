# oneMKL has a C++ interface, so its callers are modules that are opened at first use. The build needs only the
# headers: the modules are linked with empty libraries of oneMKL's names, and the loader finds the real ones.
find_path(USMARRAY_ONEMKL_INCLUDE_DIR oneapi/mkl/lapack.hpp REQUIRED)

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(name sycl_blas.so.5 sycl_lapack.so.5 intel_ilp64.so.2 tbb_thread.so.2 core.so.2)
  add_library(mkl_${name} SHARED EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  set_target_properties(mkl_${name} PROPERTIES SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

foreach(part blas lapack)
  set(module usmarray_onemkl_${part})
  add_library(${module} MODULE ${part}.cpp)
  target_include_directories(${module} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${module} SYSTEM PRIVATE ${USMARRAY_ONEMKL_INCLUDE_DIR})
  target_compile_definitions(${module} PRIVATE MKL_ILP64)
  target_link_options(${module} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${module} PRIVATE usmarray::usmarray sycl_runtime
      mkl_sycl_${part}.so.5 mkl_intel_ilp64.so.2 mkl_tbb_thread.so.2 mkl_core.so.2)
  set_target_properties(${module} PROPERTIES CXX_VISIBILITY_PRESET hidden BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${USMARRAY_RPATH})
  install(TARGETS ${module} LIBRARY DESTINATION ${USMARRAY_PREFIX}/lib)
endforeach()
