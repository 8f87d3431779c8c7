# The second library. It sees only the public headers, and the first never refers to it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
file(GLOB kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */kernels/*.cpp)

add_library(usmarray_science SHARED ${sources})
add_library(usmarray::science ALIAS usmarray_science)
target_link_libraries(usmarray_science PUBLIC usmarray::usmarray PRIVATE fmt::fmt-header-only sycl_runtime ${CMAKE_DL_LIBS})
target_link_options(usmarray_science PRIVATE -fuse-ld=lld LINKER:--no-undefined LINKER:-z,nodelete
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(usmarray_science PROPERTIES EXPORT_NAME science INSTALL_RPATH ${USMARRAY_RPATH}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(USMARRAY_KERNELS_FROM)
  list(TRANSFORM kernels REPLACE ".+" "${USMARRAY_KERNELS_FROM}/src/science/CMakeFiles/usmarray_science_kernels.dir/\\0.o")
  target_sources(usmarray_science PRIVATE ${kernels})
else()
  add_library(usmarray_science_kernels OBJECT ${kernels})
  target_include_directories(usmarray_science_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(usmarray_science_kernels PRIVATE sycl_runtime fmt::fmt-header-only)
  compile_kernels(usmarray_science_kernels)
  # Smith's division, and no call to mend the infinities of a product.
  target_compile_options(usmarray_science_kernels PRIVATE -fcomplex-arithmetic=improved)
  set_target_properties(usmarray_science_kernels PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(usmarray_science PRIVATE usmarray_science_kernels)
endif()

install(TARGETS usmarray_science EXPORT usmarray LIBRARY DESTINATION ${USMARRAY_PREFIX}/lib)
