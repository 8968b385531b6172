cmake_minimum_required(VERSION 3.22)
project(baleen VERSION 0.1.0 LANGUAGES CXX)

option(BALEEN_BUILD_TOOL "Build the command-line tool (needs Arrow)" ${PROJECT_IS_TOP_LEVEL})
option(BALEEN_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
  # g++ 12 warns falsely inside std::string (GCC bug 105329).
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endif()

find_package(Threads REQUIRED)
# Debian's xsimd package file links a library that does not exist, so look for the headers.
find_path(BALEEN_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_library(baleen-headers INTERFACE)
add_library(baleen::baleen ALIAS baleen-headers)
target_include_directories(baleen-headers INTERFACE include kernels)
target_include_directories(baleen-headers SYSTEM INTERFACE ${BALEEN_XSIMD_INCLUDE_DIR})
target_compile_features(baleen-headers INTERFACE cxx_std_20)
target_link_libraries(baleen-headers INTERFACE nlohmann_json::nlohmann_json Threads::Threads)

add_subdirectory(kernels/compiled)

if(BALEEN_BUILD_TOOL)
  include(cmake/Arrow.cmake)
  if(TARGET baleen-arrow)
    add_subdirectory(tools/cli)
  else()
    message(STATUS "Arrow was not found, so the tool is left out; tools/demo.sh installs it")
  endif()
endif()

if(BALEEN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
