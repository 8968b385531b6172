# Defines baleen::dependencies, or says what is missing. The installed package runs this too.

find_package(Threads REQUIRED)
# Header-only, so any folder of headers will do. (Debian's xsimd package file is also broken.)
find_path(BALEEN_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp)
find_path(BALEEN_JSON_INCLUDE_DIR nlohmann/json.hpp)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  set(baleen_NOT_FOUND_MESSAGE "Baleen needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
elseif(NOT BALEEN_XSIMD_INCLUDE_DIR OR NOT BALEEN_JSON_INCLUDE_DIR)
  set(baleen_NOT_FOUND_MESSAGE "Baleen needs the headers of xsimd and nlohmann/json")
elseif(NOT TARGET baleen::dependencies)
  add_library(baleen::dependencies INTERFACE IMPORTED GLOBAL)
  target_include_directories(baleen::dependencies INTERFACE ${BALEEN_XSIMD_INCLUDE_DIR} ${BALEEN_JSON_INCLUDE_DIR})
  target_link_libraries(baleen::dependencies INTERFACE Threads::Threads)
endif()
