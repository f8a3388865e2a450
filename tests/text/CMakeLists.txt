topick_test(text_test
  SOURCES commands_test.cpp text_test.cpp words_test.cpp
  LIBRARIES topick_text nlohmann_json::nlohmann_json)
add_dependencies(text_test topick)
