# Built as a user would build them: from the headers alone, with no other flags.
foreach(name expltv own_model purchase_decisions)
  add_executable(example-${name} ${name}.cpp)
  target_link_libraries(example-${name} PRIVATE baleen::baleen)
  add_test(NAME example.${name} COMMAND example-${name})
endforeach()

set_tests_properties(example.expltv PROPERTIES PASS_REGULAR_EXPRESSION "Gini 0\\.9")
set_tests_properties(example.purchase_decisions PROPERTIES PASS_REGULAR_EXPRESSION "7 days.*Poisson regression")
set_tests_properties(example.own_model PROPERTIES PASS_REGULAR_EXPRESSION "covers 0\\.(8[89]|9[01])")
