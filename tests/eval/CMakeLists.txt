topick_test(eval_test SOURCES evaluate_test.cpp commands_test.cpp LIBRARIES topick_test_support)
add_dependencies(eval_test topick)
