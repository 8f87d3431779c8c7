# conda-forge's TBB, on which the CPU's driver rests, needs the libstdc++ of GCC 14. A program from an older g++ would
# load its own first, and then find no CPU. So the package leads programs to the toolchain's, through a folder that
# holds nothing else. A wheel uses PyPI's TBB, which needs none. This can go when the distributions have GCC 14.
if(EXISTS ${USMARRAY_TOOLCHAIN}/lib/libstdc++.so.6)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/cxx)
  file(CREATE_LINK ${USMARRAY_TOOLCHAIN}/lib/libstdc++.so.6 ${PROJECT_BINARY_DIR}/cxx/libstdc++.so.6 SYMBOLIC)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/cxx DESTINATION ${USMARRAY_PREFIX}/lib)
endif()
