# The GPU side of the engines, or what stands in for it.
if(NOT DEBYE_CUDA)
  target_sources(libdebye PRIVATE absent.c)
  return()
endif()

# The runtime is linked statically and loads the driver only when a GPU is asked for, so that one
# program runs with or without one.
find_package(CUDAToolkit REQUIRED)
add_library(kernels_cuda OBJECT device.cu direct.cu histogram.cu broaden.cu fourier.cu
                                fourier_lines.cu fourier_merge.cu fourier_shells.cu
                                fourier_spread.cu workspace.cu order.cu tiles.cu batch.cu
                                batch_curves.cu batch_density.cu batch_gradient.cu batch_nodes.cu
                                batch_product.cu batch_tiles.cu batch_values.cu)
set_target_properties(kernels_cuda PROPERTIES CUDA_STANDARD 17 CUDA_STANDARD_REQUIRED ON)
target_include_directories(kernels_cuda PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                ${PROJECT_SOURCE_DIR}/src)
# Each thread has its own stream, so that jobs on several do not wait for one another.
target_compile_options(kernels_cuda PRIVATE --default-stream=per-thread
                       -Xcompiler=-Wall,-Wextra,-fno-exceptions
                       $<$<BOOL:${DEBYE_WERROR}>:--Werror=all-warnings>)
# The headers that CUB includes in CUDA 12.0 do not compile without exceptions.
set_property(SOURCE order.cu APPEND PROPERTY COMPILE_OPTIONS -Xcompiler=-fexceptions)
# GCC would make CUB's variables unique symbols, which the static library could not hide.
include(CheckCompilerFlag)
check_compiler_flag(CUDA -Xcompiler=-fno-gnu-unique has_unique_symbols)
if(has_unique_symbols)
  set_property(SOURCE order.cu APPEND PROPERTY COMPILE_OPTIONS -Xcompiler=-fno-gnu-unique)
endif()
# The tiles must be the same on every card.
set_source_files_properties(tiles.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
# The architectures of one file are compiled side by side.
target_compile_options(kernels_cuda PRIVATE --threads=0)
target_sources(libdebye PRIVATE $<TARGET_OBJECTS:kernels_cuda>)
target_compile_definitions(libdebye PRIVATE DEBYE_CUDA)
find_package(Threads REQUIRED)
target_link_libraries(libdebye PRIVATE ${CUDA_cudart_static_LIBRARY} Threads::Threads
                                       ${CMAKE_DL_LIBS} rt)
set(cuda_back_end ", CUDA ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}" PARENT_SCOPE)
