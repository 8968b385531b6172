# T22: two files that include the whole library, built for different processors, make one program.
add_executable(baleen-two-units scores.cpp trains.cpp)
target_link_libraries(baleen-two-units PRIVATE baleen::baleen)
target_compile_options(baleen-two-units PRIVATE -O0)
if(flags MATCHES " avx2 ")
  set_source_files_properties(trains.cpp PROPERTIES COMPILE_OPTIONS -march=haswell)
endif()
add_test(NAME embedding.two_units COMMAND baleen-two-units)

add_test(NAME embedding.serving_has_no_training
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++23 -MM -DBALEEN_COMPILED -Iinclude -Ikernels
                 -idirafter ${BALEEN_JSON_INCLUDE_DIR} -x c++ include/baleen/serving.hpp
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(embedding.serving_has_no_training PROPERTIES
  PASS_REGULAR_EXPRESSION "serving/scorer.hpp"
  FAIL_REGULAR_EXPRESSION "/(nn|training|program|grow|search)/|autograd|solver|learn.hpp")
