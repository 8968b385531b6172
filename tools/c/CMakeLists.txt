add_library(baleen-c SHARED baleen.cpp)
add_library(baleen::c ALIAS baleen-c)
target_include_directories(baleen-c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(baleen-c PRIVATE baleen::compiled)
# Only the C functions are exported, so a program's own copy of the headers cannot clash with this.
target_link_options(baleen-c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(baleen-c PROPERTIES
  OUTPUT_NAME baleen
  VERSION ${PROJECT_VERSION}
  SOVERSION 0
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
