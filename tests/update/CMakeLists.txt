topick_test(update_test SOURCES update_test.cpp LIBRARIES topick_test_support)
add_dependencies(update_test topick)
