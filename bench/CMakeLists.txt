# Needs no benchmark library, so that it builds on a bare GPU machine.
if(TARGET baleen::cuda)
  add_executable(baleen-bench-cuda EXCLUDE_FROM_ALL train_step_cuda.cpp)
  target_link_libraries(baleen-bench-cuda PRIVATE baleen::compiled baleen::cuda)
endif()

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
