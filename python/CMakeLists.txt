find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/workarounds/*.cpp)
file(GLOB chapters CONFIGURE_DEPENDS src/chapters/*.cpp)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${sources} ${chapters})
# The chapters are short and share their templates, so they are compiled as one file.
if(NOT CMAKE_UNITY_BUILD)
  set_source_files_properties(${chapters} PROPERTIES UNITY_GROUP chapters)
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()
set_target_properties(nanobind-static-abi3 PROPERTIES UNITY_BUILD OFF)
target_link_libraries(_core PRIVATE usmarray::usmarray)
set(modules _core)

# The second library's modules are loaded at first use, and call the functions that _core exports.
if(USMARRAY_SCIENCE)
  target_link_options(_core PRIVATE LINKER:-soname,$<TARGET_FILE_NAME:_core>)
  foreach(name fft linalg random special)
    nanobind_add_module(_${name} STABLE_ABI NB_SUPPRESS_WARNINGS src/science/${name}.cpp src/workarounds/thread_exit.cpp)
    target_link_libraries(_${name} PRIVATE usmarray::science)
    target_link_options(_${name} PRIVATE $<TARGET_FILE:_core>)
    add_dependencies(_${name} _core)
    list(APPEND modules _${name})
  endforeach()
endif()

foreach(module IN LISTS modules)
  target_link_libraries(${module} PRIVATE dlpack::dlpack fmt::fmt-header-only)
  target_link_options(${module} PRIVATE LINKER:--wrap=__gxx_personality_v0) # see thread_exit.cpp
  set_target_properties(${module} PROPERTIES INSTALL_RPATH $ORIGIN:$ORIGIN/lib)
  install(TARGETS ${module} LIBRARY DESTINATION usmarray)

  if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize) # a module with a sanitizer cannot simply be imported
    add_custom_command(OUTPUT ${module}.pyi DEPENDS ${module} stub.py stub.patterns
        COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/stub.py $<TARGET_FILE_DIR:${module}> ${module})
    add_custom_target(stub${module} ALL DEPENDS ${module}.pyi)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pyi DESTINATION usmarray)
  endif()
endforeach()

set(for_intel False)
if("intel" IN_LIST USMARRAY_TARGETS)
  set(for_intel True)
endif()
configure_file(_build.py.in _build.py @ONLY)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_build.py DESTINATION usmarray)
install(DIRECTORY usmarray DESTINATION . PATTERN __pycache__ EXCLUDE)
