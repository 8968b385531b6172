find_package(GTest QUIET)
find_package(rapidcheck QUIET)
if(NOT TARGET GTest::gmock_main)
  message(STATUS "GoogleTest was not found, so the tests are left out")
  return()
endif()
include(GoogleTest)

# One program for each folder, shaped like include/baleen. Its files are compiled as one, so that
# the library's templates are compiled once. All are linted as one, so their names must differ.
function(baleen_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(baleen-${folder}-tests ${sources})
  set_target_properties(baleen-${folder}-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(baleen-${folder}-tests PRIVATE .)
  target_compile_definitions(baleen-${folder}-tests PRIVATE BALEEN_SOURCE="${PROJECT_SOURCE_DIR}")
  # Tests spend their time in the kernels, which are always optimised, and in the compiler.
  target_compile_options(baleen-${folder}-tests PRIVATE -O1)
  target_link_libraries(baleen-${folder}-tests PRIVATE GTest::gmock_main ${ARGN})
  gtest_discover_tests(baleen-${folder}-tests DISCOVERY_MODE PRE_TEST
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

foreach(folder core math tensor nn trees classic models resources)
  baleen_add_tests(${folder} baleen::compiled)
endforeach()

target_link_libraries(baleen-models-tests PRIVATE baleen::c)
# The kernels again, on the narrower instruction sets that this processor has.
file(STRINGS /proc/cpuinfo flags REGEX "^flags" LIMIT_COUNT 1)
foreach(set sse2 avx2)
  if(flags MATCHES " ${set} ")
    foreach(folder tensor trees classic)
      add_test(NAME ${folder}.${set} COMMAND baleen-${folder}-tests --gtest_brief=1)
      set_tests_properties(${folder}.${set} PROPERTIES ENVIRONMENT BALEEN_ISA=${set})
    endforeach()
  endif()
endforeach()

baleen_add_tests(gpu baleen::compiled $<TARGET_NAME_IF_EXISTS:baleen-cuda>)

baleen_add_tests(search baleen::compiled $<TARGET_NAME_IF_EXISTS:baleen::http>)

if(rapidcheck_FOUND)
  # It uses std::aligned_storage, which C++23 deprecates.
  target_compile_options(rapidcheck INTERFACE -Wno-deprecated-declarations)
  baleen_add_tests(data baleen::baleen rapidcheck)
  baleen_add_tests(metrics baleen::baleen rapidcheck)
endif()

if(TARGET baleen)
  baleen_add_tests(cli baleen::baleen)
  target_compile_definitions(baleen-cli-tests PRIVATE BALEEN_TOOL="$<TARGET_FILE:baleen>")
  if(TARGET baleen::mpi)
    target_compile_definitions(baleen-cli-tests PRIVATE BALEEN_MPIRUN="${MPIEXEC_EXECUTABLE}")
  endif()
  add_dependencies(baleen-cli-tests baleen)
endif()

add_subdirectory(docs)
add_subdirectory(embedding)

# A target that only tells clang-tidy to read some files as one, so that it reads the library once.
function(baleen_lint_together name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE baleen::baleen $<TARGET_NAME_IF_EXISTS:baleen::mpi>
                        $<TARGET_NAME_IF_EXISTS:baleen::http> $<TARGET_NAME_IF_EXISTS:baleen-cuda>)
endfunction()

baleen_lint_together(baleen-linted-programs fuzz/*.cpp embedding/*.cpp embedding/consumer/*.cpp
                     ${PROJECT_SOURCE_DIR}/examples/*.cpp ${PROJECT_SOURCE_DIR}/bench/*.cpp)
# Each main() gets a name of its own, and so loses its leave to return nothing.
set_target_properties(baleen-linted-programs PROPERTIES UNITY_BUILD_UNIQUE_ID main)
target_compile_options(baleen-linted-programs PRIVATE -Wno-return-type)
baleen_lint_together(baleen-linted-tests */*_test.cpp)
target_link_libraries(baleen-linted-tests PRIVATE $<TARGET_NAME_IF_EXISTS:rapidcheck>)
target_compile_definitions(baleen-linted-tests PRIVATE BALEEN_COMPILED BALEEN_SOURCE="." BALEEN_TOOL="baleen"
                                                       BALEEN_MPIRUN="mpirun")
