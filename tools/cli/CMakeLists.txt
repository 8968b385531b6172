find_path(BALEEN_CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(baleen ${sources})
target_compile_definitions(baleen PRIVATE BALEEN_VERSION="${PROJECT_VERSION}")
target_include_directories(baleen SYSTEM PRIVATE ${BALEEN_CLI11_INCLUDE_DIR})
target_link_libraries(baleen PRIVATE baleen::compiled baleen-arrow
                                     $<TARGET_NAME_IF_EXISTS:baleen-cuda>
                                     $<TARGET_NAME_IF_EXISTS:baleen-http>)
