find_package(CLI11 REQUIRED)

add_executable(baleen main.cpp commands.cpp csv_dialect.cpp read_csv.cpp read_table.cpp
                      write_table.cpp report.cpp)
target_compile_definitions(baleen PRIVATE BALEEN_VERSION="${PROJECT_VERSION}")
target_link_libraries(baleen PRIVATE baleen::compiled baleen-arrow CLI11::CLI11)
