add_library(cluster_support STATIC cases.c transport.c)
target_link_libraries(cluster_support PUBLIC test_support OpenMP::OpenMP_C)
foreach(name checkpoints layout ranks)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE cluster_support)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()
# CTest starts the costliest tests first, so that no core waits for them at the end.
set_tests_properties(checkpoints PROPERTIES COST 40)

# The programs themselves, with signals and a launcher. Without MPI, those parts skip.
if(PYTHON)
  set(launcher "")
  if(TARGET debye-mpi)
    set(launcher ${MPIEXEC_EXECUTABLE})
  endif()
  foreach(name signals mpi kills)
    add_test(NAME ${name} COMMAND ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
                         ENVIRONMENT "DEBYE_BUILD=${PROJECT_BINARY_DIR};DEBYE_MPIEXEC=${launcher}")
  endforeach()
  # A killed program reports nothing to a sanitizer, and `checkpoints` resumes under it.
  set_tests_properties(kills PROPERTIES DISABLED ${DEBYE_SANITIZE})
endif()
