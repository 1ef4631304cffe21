# The planner and the engines.
target_sources(libdebye PRIVATE
  engines.c hardware.c plan.c run.c session.c task.c validate.c period.c widths.c
  combine.c non_pairs.c weigh.c
  distances.c distribution.c mixture.c series.c spans.c transform.c
  entries.c images.c tiler.c reference.c direct.c histogram.c histogram_model.c cpu/windows.c
  fourier/blocks.c fourier/engine.c fourier/host.c fourier/kernel.c fourier/model.c fourier/points.c
  fourier/own_cell.c fourier/tune.c
  lattice/engine.c lattice/listed.c lattice/overlaps.c lattice/points.c lattice/units.c)
if(DEBYE_CUDA)
  target_sources(libdebye PRIVATE fourier/device.c)
endif()
if(DEBYE_STATIC)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
debye_dependency(fftw fftw3.h fftw3)
target_link_libraries(libdebye PRIVATE dep::fftw m)
if(DEBYE_STATIC)
  list(POP_FRONT CMAKE_FIND_LIBRARY_SUFFIXES)
endif()
target_include_directories(libdebye PRIVATE ${PROJECT_SOURCE_DIR}/cu)
target_compile_options(libdebye PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-math-errno>)

# The inner loops, once for each set of vector instructions.
function(debye_cpu_kernels name)
  add_library(kernels_${name} OBJECT cpu/kernels.c cpu/sines.c cpu/count.c cpu/measure.c
                                     cpu/spread.c)
  target_include_directories(kernels_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                     ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(kernels_${name} PRIVATE -fno-math-errno -ffp-contract=fast ${ARGN})
  if(DEBYE_FUZZ)
    # No parser calls them, and instrumented they take a minute to compile.
    target_compile_options(kernels_${name} PRIVATE -O0 -fno-sanitize=all)
  endif()
  target_sources(libdebye PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()
debye_cpu_kernels(portable)
set(instruction_sets "portable")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  debye_cpu_kernels(avx2 -DDEBYE_AVX2 -mavx2 -mfma)
  debye_cpu_kernels(avx512 -DDEBYE_AVX512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)
  set(instruction_sets "AVX-512, AVX2, portable")
endif()

add_subdirectory(${PROJECT_SOURCE_DIR}/cu ${PROJECT_BINARY_DIR}/cu)
set_source_files_properties(hardware.c TARGET_DIRECTORY libdebye PROPERTIES COMPILE_DEFINITIONS
  "DEBYE_INSTRUCTION_SETS=\"${instruction_sets}\";DEBYE_CUDA_BACK_END=\"${cuda_back_end}\"")
