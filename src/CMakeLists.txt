# A layer sees its own headers and those of the layer it is built ON, and so on downwards. Its include
# folder holds nothing but a link to its sources, so an #include of a higher layer does not compile.
# FROM names another build, whose objects are then linked instead.
function(add_layer name)
  cmake_parse_arguments(layer "SYCL;KERNELS" FROM ON ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  set(view ${CMAKE_CURRENT_BINARY_DIR}/layers/${name}/src)
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${view}/${name} SYMBOLIC)

  if(layer_FROM)
    file(GLOB_RECURSE objects RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp)
    list(TRANSFORM objects REPLACE ".+" "${layer_FROM}/src/CMakeFiles/usmarray_${name}.dir/\\0.o")
    target_sources(usmarray PRIVATE ${objects})
    add_library(usmarray_${name} INTERFACE)
    target_include_directories(usmarray_${name} INTERFACE ${view})
    target_link_libraries(usmarray_${name} INTERFACE ${layer_ON})
    return()
  endif()

  add_library(usmarray_${name} OBJECT ${sources})
  target_include_directories(usmarray_${name} PUBLIC ${view} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(usmarray_${name} PUBLIC ${layer_ON})
  target_compile_options(usmarray_${name} PRIVATE -fno-semantic-interposition -ffunction-sections)
  if(layer_SYCL)
    target_link_libraries(usmarray_${name} PRIVATE sycl_runtime)
  endif()
  if(layer_KERNELS)
    compile_kernels(usmarray_${name})
  elseif(CMAKE_BUILD_TYPE STREQUAL Release) # a small operation is mostly short calls from file to file
    target_compile_options(usmarray_${name} PRIVATE -flto=thin)
    target_link_options(usmarray_${name} INTERFACE
        -flto=thin -fuse-ld=lld LINKER:--thinlto-cache-dir=${PROJECT_BINARY_DIR}/lto
        LINKER:-mllvm,-import-instr-limit=1000,-mllvm,-inline-threshold=1000
        LINKER:--disable-new-dtags) # so that the run path also serves what the SYCL runtime loads
  endif()
  target_link_libraries(usmarray PRIVATE usmarray_${name})
endfunction()

add_library(usmarray SHARED)
add_library(usmarray::usmarray ALIAS usmarray)

add_layer(core ON fmt::fmt-header-only)
add_layer(plan ON usmarray_core)
add_layer(runtime SYCL ON usmarray_plan)
set_property(TARGET usmarray_runtime APPEND PROPERTY COMPILE_DEFINITIONS
    USMARRAY_PTX=${USMARRAY_PTX} USMARRAY_CUBINS=${USMARRAY_CUBINS} USMARRAY_INTEL_GPUS=$<BOOL:${USMARRAY_INTEL_GPUS}>)
add_layer(kernels SYCL KERNELS ON usmarray_runtime FROM "${USMARRAY_KERNELS_FROM}")
set_target_properties(usmarray_kernels PROPERTIES UNITY_BUILD OFF) # a device loads a file's kernels together
file(GLOB avx512 kernels/avx512/*.cpp)
set_source_files_properties(${avx512} PROPERTIES COMPILE_OPTIONS "-Xsycl-target-backend=spir64_x86_64;-march=avx512")
add_layer(vendor SYCL ON usmarray_kernels)
add_layer(engine ON usmarray_vendor)
add_layer(ops ON usmarray_engine)
add_layer(interop SYCL KERNELS ON usmarray_ops dlpack::dlpack)

target_include_directories(usmarray PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(usmarray PUBLIC cxx_std_20)
target_link_libraries(usmarray PRIVATE sycl_runtime Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(usmarray PRIVATE -fuse-ld=lld
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections LINKER:--no-undefined
    LINKER:--icf=all LINKER:-O2 # many kernels have the same host code; so never compare functions' addresses
    LINKER:-z,nodelete # the CPU driver keeps a pointer to one of our functions
    LINKER:-Bsymbolic-functions) # calls between our own files need no jump table
set_target_properties(usmarray PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    BUILD_RPATH $ORIGIN INSTALL_RPATH ${USMARRAY_RPATH})
# A build finds the OpenBLAS of its toolchain's environment.
file(GLOB openblas ${USMARRAY_TOOLCHAIN}/lib/python3.*/site-packages/scipy_openblas64/lib)
list(TRANSFORM openblas PREPEND LINKER:-rpath,)
target_link_options(usmarray PRIVATE ${openblas})
# A user's linker need not find the SYCL runtime, which the library's own run path leads to.
target_link_options(usmarray INTERFACE $<INSTALL_INTERFACE:LINKER:--allow-shlib-undefined>)
