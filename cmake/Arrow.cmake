# Defines the target baleen-arrow from the system's Arrow, or else from the headers and libraries
# inside Apache's pyarrow wheel.

set(BALEEN_PYARROW_DIR ${PROJECT_BINARY_DIR}/arrow/pyarrow CACHE PATH "An unpacked pyarrow wheel")

find_package(Parquet 27 QUIET)
file(GLOB wheel_libraries ${BALEEN_PYARROW_DIR}/libparquet.so.* ${BALEEN_PYARROW_DIR}/libarrow.so.*)

if(Parquet_FOUND)
  add_library(baleen-arrow INTERFACE)
  target_link_libraries(baleen-arrow INTERFACE Parquet::parquet_shared Arrow::arrow_shared)
elseif(wheel_libraries)
  add_library(baleen-arrow INTERFACE)
  target_include_directories(baleen-arrow SYSTEM INTERFACE ${BALEEN_PYARROW_DIR}/include)
  target_link_libraries(baleen-arrow INTERFACE ${wheel_libraries})
endif()
