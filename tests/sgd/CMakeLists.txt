topick_test(sgd_test SOURCES models_test.cpp LIBRARIES topick_test_support topick_models)
add_dependencies(sgd_test topick)
