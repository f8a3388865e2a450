topick_test(runs_test SOURCES run_test.cpp signals_test.cpp LIBRARIES topick_test_support topick_models topick_train)
target_compile_definitions(runs_test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
add_dependencies(runs_test topick)
