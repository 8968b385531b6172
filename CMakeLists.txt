cmake_minimum_required(VERSION 4.4)
project(baleen VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Predicts customer lifetime value, who will pay, and who the whales are")

option(BALEEN_BUILD_TOOL "Build the command-line tool (needs Arrow)" ${PROJECT_IS_TOP_LEVEL})
option(BALEEN_WITH_CUDA "Build baleen::cuda where nvcc is found" ON)
option(BALEEN_WITH_MPI "Define baleen::mpi, and give the tool ranks, where MPI is found" ON)
option(BALEEN_INSTALL "Add the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(BALEEN_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})

# There are no modules, and scanning for them reads every file once more.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_STANDARD 23)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")
endif()

include(cmake/Dependencies.cmake)
if(NOT TARGET baleen::dependencies)
  message(FATAL_ERROR "${baleen_NOT_FOUND_MESSAGE}")
endif()

add_library(baleen-headers INTERFACE)
add_library(baleen::baleen ALIAS baleen-headers)
target_include_directories(baleen-headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels>)
target_compile_features(baleen-headers INTERFACE cxx_std_23)
target_link_libraries(baleen-headers INTERFACE baleen::dependencies)

include(cmake/OptionalParts.cmake)
if(BALEEN_WITH_CUDA)
  include(cmake/Cuda.cmake)
endif()
# A project that takes Baleen in builds only what it links.
if(NOT BALEEN_INSTALL)
  set(baleen_on_demand EXCLUDE_FROM_ALL)
endif()
add_subdirectory(kernels/compiled ${baleen_on_demand})
add_subdirectory(tools/c ${baleen_on_demand})

if(BALEEN_BUILD_TOOL)
  include(cmake/Arrow.cmake)
  if(TARGET baleen-arrow)
    add_subdirectory(tools/cli)
  else()
    message(STATUS "Arrow was not found, so the tool is left out; tools/demo.sh installs it")
  endif()
endif()

if(BALEEN_INSTALL)
  include(cmake/Install.cmake)
endif()

if(BALEEN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
