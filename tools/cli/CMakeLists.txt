find_path(BALEEN_CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(baleen ${sources})
target_compile_definitions(baleen PRIVATE BALEEN_VERSION="${PROJECT_VERSION}")
target_include_directories(baleen SYSTEM PRIVATE ${BALEEN_CLI11_INCLUDE_DIR})
target_link_libraries(baleen PRIVATE baleen::compiled baleen-arrow
                                     $<TARGET_NAME_IF_EXISTS:baleen-cuda>
                                     $<TARGET_NAME_IF_EXISTS:baleen::http>
                                     $<TARGET_NAME_IF_EXISTS:baleen::mpi>)

# Much of a file's compile time goes to the headers that it shares with its group.
set_target_properties(baleen PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(explanation.cpp report.cpp scoring_commands.cpp search_command.cpp training_commands.cpp
                            PROPERTIES UNITY_GROUP models)
set_source_files_properties(log_commands.cpp log_input.cpp ranks.cpp shards.cpp PROPERTIES UNITY_GROUP logs)
set_source_files_properties(csv_dialect.cpp csv_source.cpp import_piece.cpp input.cpp nested_sources.cpp read_table.cpp
                            time_parser.cpp write_table.cpp PROPERTIES UNITY_GROUP files)
