# Where the binaries of a wheel find the SYCL runtime.

# From site-packages/usmarray/lib to the environment's lib/, where pip puts the runtime.
set(wheel_rpath "$ORIGIN:$ORIGIN/../../../..")
set_target_properties(usmarray PROPERTIES INSTALL_RPATH ${wheel_rpath})

# An ordinary installation also points into the toolchain. The component `wheel` takes that out.
install(CODE "
  set(package \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/usmarray\")
  file(RPATH_SET FILE \"\${package}/lib/$<TARGET_FILE_NAME:usmarray>\" NEW_RPATH [[${wheel_rpath}]])
  file(RPATH_SET FILE \"\${package}/lib/$<TARGET_FILE_NAME:usmarray_cuda_adapter>\" NEW_RPATH [[$ORIGIN]])
  file(RPATH_SET FILE \"\${package}/$<TARGET_FILE_NAME:_core>\" NEW_RPATH [[$ORIGIN/lib]])"
  COMPONENT wheel EXCLUDE_FROM_ALL)
