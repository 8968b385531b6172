# Defines baleen::cuda where nvcc 12 or later is found. The CUDA runtime is linked statically and
# cuBLASLt is opened on first use, so a program still starts on a machine with neither.

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found, so the CUDA back end is left out")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  message(STATUS "The CUDA back end needs nvcc 12, so it is left out")
  return()
endif()
find_package(CUDAToolkit REQUIRED)
# nvcc's host compiler may be an older GCC, whose C++ library must not be linked in place of ours.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX /gcc/)

add_library(baleen-cuda STATIC ${PROJECT_SOURCE_DIR}/kernels/compiled/cuda.cu)
add_library(baleen::cuda ALIAS baleen-cuda)
# Not linked to baleen::baleen: nvcc need not see xsimd, and version 13.0 stops at C++20.
target_include_directories(baleen-cuda PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/kernels)
target_compile_options(baleen-cuda PRIVATE -lineinfo)
target_compile_features(baleen-cuda PRIVATE cuda_std_20)
target_compile_definitions(baleen-cuda INTERFACE BALEEN_WITH_CUDA)
target_link_libraries(baleen-cuda INTERFACE baleen::baleen CUDA::cudart_static ${CMAKE_DL_LIBS})
target_link_options(baleen-cuda INTERFACE LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR})
set_target_properties(baleen-cuda PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_RUNTIME_LIBRARY None)
