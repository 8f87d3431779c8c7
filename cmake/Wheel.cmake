# An ordinary installation's run paths also point into the toolchain. The component `wheel` takes that out.
install(CODE "
  set(package \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/usmarray\")
  file(REMOVE_RECURSE \"\${package}/lib/cxx\")
  file(GLOB libraries \"\${package}/lib/libusmarray*\")
  foreach(library IN LISTS libraries)
    file(RPATH_SET FILE \"\${library}\" NEW_RPATH [[${USMARRAY_RPATH}]])
  endforeach()
  file(RPATH_SET FILE \"\${package}/lib/$<TARGET_FILE_NAME:usmarray_cuda_adapter>\" NEW_RPATH [[$ORIGIN]])
  file(GLOB modules \"\${package}/*.so\")
  foreach(module IN LISTS modules)
    file(RPATH_SET FILE \"\${module}\" NEW_RPATH [[$ORIGIN:$ORIGIN/lib]])
  endforeach()"
  COMPONENT wheel EXCLUDE_FROM_ALL)
