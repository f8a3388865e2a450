topick_test(format1_test SOURCES format1_test.cpp LIBRARIES nlohmann_json::nlohmann_json)
target_compile_definitions(format1_test PRIVATE TOPICK_FORMAT1="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(format1_test topick)
