# Needs no benchmark library, so that it builds on a bare GPU machine.
if(TARGET baleen::cuda)
  add_executable(baleen-bench-cuda EXCLUDE_FROM_ALL train_step_cuda.cpp)
  target_link_libraries(baleen-bench-cuda PRIVATE baleen::compiled baleen::cuda)
endif()

if(TARGET baleen::mpi)
  add_executable(baleen-bench-cluster EXCLUDE_FROM_ALL cluster.cpp)
  target_link_libraries(baleen-bench-cluster PRIVATE baleen::compiled baleen::mpi)
endif()

find_path(BALEEN_ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime/core/session)
find_library(BALEEN_ONNXRUNTIME onnxruntime)
foreach(name baleen-bench-serving baleen-bench-serving-headers)
  add_executable(${name} EXCLUDE_FROM_ALL serving.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  if(BALEEN_ONNXRUNTIME_INCLUDE_DIR AND BALEEN_ONNXRUNTIME)
    target_compile_definitions(${name} PRIVATE BALEEN_WITH_ONNXRUNTIME)
    target_include_directories(${name} SYSTEM PRIVATE ${BALEEN_ONNXRUNTIME_INCLUDE_DIR})
    target_link_libraries(${name} PRIVATE ${BALEEN_ONNXRUNTIME})
    # conda-forge's build brings its own, newer C++ library.
    target_link_options(${name} PRIVATE LINKER:--allow-shlib-undefined)
  endif()
endforeach()
target_link_libraries(baleen-bench-serving PRIVATE baleen::compiled)
target_link_libraries(baleen-bench-serving-headers PRIVATE baleen::baleen)
target_compile_options(baleen-bench-serving-headers PRIVATE -march=native)

add_executable(baleen-bench-sweep EXCLUDE_FROM_ALL sweep.cpp)
target_link_libraries(baleen-bench-sweep PRIVATE baleen::compiled)
add_executable(baleen-bench-sweep-headers EXCLUDE_FROM_ALL sweep.cpp)
target_link_libraries(baleen-bench-sweep-headers PRIVATE baleen::baleen)
target_compile_options(baleen-bench-sweep-headers PRIVATE -march=native)

find_package(benchmark QUIET)
find_library(BALEEN_OPENBLAS openblas)
if(NOT benchmark_FOUND OR NOT BALEEN_OPENBLAS)
  message(STATUS "Google Benchmark or OpenBLAS was not found, so the benchmarks are left out")
  return()
endif()

add_executable(baleen-bench EXCLUDE_FROM_ALL train_step.cpp learners.cpp features.cpp kernels.cpp peak.cpp)
set_source_files_properties(peak.cpp PROPERTIES COMPILE_OPTIONS "-march=native;-O3")
target_link_libraries(baleen-bench PRIVATE baleen::compiled benchmark::benchmark_main
                                           ${BALEEN_OPENBLAS})

# The same from the headers alone, for this machine's instruction set.
add_executable(baleen-bench-headers EXCLUDE_FROM_ALL train_step.cpp learners.cpp features.cpp)
target_compile_options(baleen-bench-headers PRIVATE -march=native)
target_link_libraries(baleen-bench-headers PRIVATE baleen::baleen benchmark::benchmark_main)
