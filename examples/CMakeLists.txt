foreach(name expltv own_model purchase_decisions)
  add_executable(example-${name} ${name}.cpp)
  target_link_libraries(example-${name} PRIVATE baleen::compiled)
  target_compile_options(example-${name} PRIVATE -O1)
  add_test(NAME example.${name} COMMAND example-${name})
endforeach()

set_tests_properties(example.expltv PROPERTIES PASS_REGULAR_EXPRESSION "Gini 0\\.9")
set_tests_properties(example.purchase_decisions PROPERTIES PASS_REGULAR_EXPRESSION "7 days.*Poisson regression")
set_tests_properties(example.own_model PROPERTIES PASS_REGULAR_EXPRESSION "covers 0\\.(8[89]|9[01])")

find_program(BALEEN_NUMPY_PYTHON python3 HINTS /usr/bin)
execute_process(COMMAND ${BALEEN_NUMPY_PYTHON} -c "import numpy" RESULT_VARIABLE lacks_numpy ERROR_QUIET)
if(TARGET baleen AND NOT lacks_numpy)
  add_test(NAME example.score_with_numpy COMMAND sh -ec
    "$0 simulate --users 5000 --table --out users.csv
     $0 train users.csv --target ltv --id user --ignore campaign,minutes,last_seen_day,shop_visits --out numpy.baleen
     $1 $2 $3 numpy.baleen"
    $<TARGET_FILE:baleen> ${BALEEN_NUMPY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/score_with_numpy.py $<TARGET_FILE:baleen-c>)
  set_tests_properties(example.score_with_numpy PROPERTIES PASS_REGULAR_EXPRESSION
    "[1-9][0-9]+\\.[0-9]+ expected; pays with probability 0\\.[5-9].*\n0\\.[0-9]+ expected; pays with probability 0\\.0")
endif()
