# The planner and the engines.
file(GLOB sources CONFIGURE_DEPENDS *.c batch/*.c broadened/*.c crystal/*.c distances/*.c
                                    fourier/*.c gradient/*.c histogram/*.c lattice/*.c stacking/*.c
                                    tiles/*.c)
list(FILTER sources EXCLUDE REGEX "/device[.]c$")
target_sources(libdebye PRIVATE ${sources} cpu/windows.c)
if(DEBYE_CUDA)
  target_sources(libdebye PRIVATE fourier/device.c tiles/device.c)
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
  add_library(kernels_${name} OBJECT cpu/kernels.c cpu/sines.c cpu/count.c cpu/count_double.c
                                     cpu/measure.c cpu/compact.c cpu/gridding.c cpu/spread.c
                                     cpu/broaden.c cpu/gradient.c cpu/series.c)
  target_include_directories(kernels_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                     ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(kernels_${name} PRIVATE -fno-math-errno -ffp-contract=fast ${ARGN})
  if(DEBYE_FUZZ)
    # No parser calls them, and instrumented they take a minute to compile.
    target_compile_options(kernels_${name} PRIVATE -O0 -fno-sanitize=all)
  elseif(DEBYE_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    # Only the heap is checked. More would keep every vector in memory, and double the tests' time.
    target_compile_options(kernels_${name} PRIVATE -O2 -fno-sanitize=undefined --param=asan-stack=0
                                                   -fno-sanitize-address-use-after-scope)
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
