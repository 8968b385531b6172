# A project outside the checkout. tools/check-package.sh builds it in each way.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

if(DEFINED REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(baleen GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(baleen)
elseif(DEFINED FOLDER)
  add_subdirectory(${FOLDER} baleen)
else()
  find_package(baleen 0.1 REQUIRED COMPONENTS compiled c http mpi OPTIONAL_COMPONENTS cuda)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE ${LINK})
