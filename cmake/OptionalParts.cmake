# The headers that need another library, where that is found. The installed package runs this too.

find_package(CURL 7.66 QUIET)
if(CURL_FOUND AND NOT TARGET baleen::http)
  add_library(baleen::http INTERFACE IMPORTED GLOBAL)
  target_link_libraries(baleen::http INTERFACE baleen::baleen CURL::libcurl)
  target_compile_definitions(baleen::http INTERFACE BALEEN_WITH_CURL)
endif()

if(BALEEN_WITH_MPI OR "mpi" IN_LIST baleen_FIND_COMPONENTS)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND AND NOT TARGET baleen::mpi)
    add_library(baleen::mpi INTERFACE IMPORTED GLOBAL)
    target_link_libraries(baleen::mpi INTERFACE baleen::baleen MPI::MPI_CXX)
    target_compile_definitions(baleen::mpi INTERFACE BALEEN_WITH_MPI)
  endif()
endif()
