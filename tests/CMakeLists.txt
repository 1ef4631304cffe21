# A test that cannot run on this machine exits 77, and CTest lists it as skipped.
debye_dependency(cmocka cmocka.h cmocka)
find_package(Threads REQUIRED)

add_library(test_support STATIC reading.c support.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               BUILD_DIR="${PROJECT_BINARY_DIR}"
                                               HAS_GEMMI=$<BOOL:${has_gemmi}>
                                               HAS_CHEMFILES=$<BOOL:${has_chemfiles}>)
target_link_libraries(test_support PUBLIC libdebye dep::cmocka dep::zlib Threads::Threads m)

# The folders mirror src/. Each test_NAME.c is a program; parallel/ and sum/ list their own.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
list(FILTER programs EXCLUDE REGEX "^(parallel|sum)/")
foreach(program IN LISTS programs)
  string(REGEX REPLACE "^.*/test_(.*)\\.c$" "\\1" name ${program})
  add_executable(test_${name} ${program})
  target_link_libraries(test_${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
target_compile_definitions(test_arrays PRIVATE HAS_CUDA=$<BOOL:${DEBYE_CUDA}>)
target_include_directories(test_arrays SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
add_test(NAME arrays_gpu COMMAND test_arrays gpu)
set_tests_properties(arrays_gpu PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
target_sources(test_progress PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/progress.c)
foreach(call describe start is_installed current make_current)
  target_link_options(test_devices PRIVATE LINKER:--wrap=gpu_${call})
endforeach()

find_library(LLVM_OPENMP NAMES libomp.so.5 omp)
add_test(NAME fork_llvm COMMAND test_fork)
set_tests_properties(fork_llvm PROPERTIES TIMEOUT 300 ENVIRONMENT LD_PRELOAD=${LLVM_OPENMP})
# A sanitizer must be the first library that is loaded.
if(NOT LLVM_OPENMP OR DEBYE_SANITIZE)
  set_tests_properties(fork_llvm PROPERTIES DISABLED TRUE)
endif()

# test_locale needs a locale with a decimal comma, and skips when this fails.
if(NOT EXISTS ${CMAKE_CURRENT_BINARY_DIR}/comma/LC_NUMERIC)
  execute_process(COMMAND localedef -i de_DE -f ISO-8859-1 ${CMAKE_CURRENT_BINARY_DIR}/comma
                  OUTPUT_QUIET ERROR_QUIET)
endif()

add_test(NAME broken_mpi COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_SOURCE_DIR}/broken_mpi
                                 -B broken_mpi -G ${CMAKE_GENERATOR} -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER})
add_test(NAME nvcc COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/nvcc.cmake)

if(TARGET debye_static)
  add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed/check.sh ${PROJECT_BINARY_DIR})
endif()

find_program(PYTHON python3)
if(PYTHON)
  add_test(NAME layers COMMAND ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/layers.py)
endif()

add_subdirectory(python)
add_subdirectory(sum)
add_subdirectory(parallel)
