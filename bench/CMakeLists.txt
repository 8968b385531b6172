find_package(benchmark REQUIRED)

add_executable(baleen-bench EXCLUDE_FROM_ALL train_step.cpp)
target_link_libraries(baleen-bench PRIVATE baleen::compiled benchmark::benchmark_main)

# The same training steps from the headers alone, for this machine's instruction set.
add_executable(baleen-bench-headers EXCLUDE_FROM_ALL train_step.cpp)
target_compile_options(baleen-bench-headers PRIVATE -march=native)
target_link_libraries(baleen-bench-headers PRIVATE baleen::baleen benchmark::benchmark_main)
