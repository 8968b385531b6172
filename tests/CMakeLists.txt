find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# One program for each folder, shaped like include/baleen.
function(baleen_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(baleen-${folder}-tests ${sources})
  target_include_directories(baleen-${folder}-tests PRIVATE .)
  # Tests spend their time in the kernels, which are always optimised, and in the compiler.
  target_compile_options(baleen-${folder}-tests PRIVATE -O1)
  target_link_libraries(baleen-${folder}-tests PRIVATE GTest::gmock_main rapidcheck ${ARGN})
  gtest_discover_tests(baleen-${folder}-tests DISCOVERY_MODE PRE_TEST
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

foreach(folder core math tensor nn)
  baleen_add_tests(${folder} baleen::compiled)
endforeach()
