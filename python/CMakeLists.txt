# The extension module. Outside pip, the package is put together in this folder of the build, for
# the tests.
Python_add_library(python_module MODULE WITH_SOABI native.c)
set_target_properties(python_module PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/debye)
target_link_libraries(python_module PRIVATE libdebye OpenMP::OpenMP_C)
target_link_options(python_module PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  set_target_properties(python_module debye PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS python_module DESTINATION debye)
  install(TARGETS debye DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} debye/*.py)
foreach(module IN LISTS modules)
  configure_file(${module} ${module} COPYONLY)
endforeach()
