# baleen::compiled: the kernels, built once for each instruction set and chosen at run time, and
# the planner and the training code.

add_library(baleen-compiled STATIC models.cpp dispatch.cpp precompiled.cpp)
add_library(baleen::compiled ALIAS baleen-compiled)
target_link_libraries(baleen-compiled PUBLIC baleen::baleen)
target_compile_definitions(baleen-compiled PUBLIC BALEEN_COMPILED)
set_target_properties(baleen-compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)

set(BALEEN_KERNEL_OPTIMIZATION -O3 CACHE STRING "The kernels' own options; lower it for a sanitizer")

function(baleen_add_instruction_set name)
  add_library(baleen-${name} OBJECT instruction_set.cpp)
  target_link_libraries(baleen-${name} PRIVATE baleen::baleen)
  # Optimised in every build type: a call left out of line could be shared between the sets.
  target_compile_options(baleen-${name} PRIVATE ${BALEEN_KERNEL_OPTIMIZATION} ${ARGN})
  set_target_properties(baleen-${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_sources(baleen-compiled PRIVATE $<TARGET_OBJECTS:baleen-${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  baleen_add_instruction_set(neon)
else()
  baleen_add_instruction_set(sse2 -march=x86-64)
  baleen_add_instruction_set(avx2 -march=x86-64 -mavx2 -mfma)
  baleen_add_instruction_set(avx512 -march=x86-64 -mfma -mavx512f -mavx512cd -mavx512dq -mavx512bw
                             -mavx512vl)
endif()
