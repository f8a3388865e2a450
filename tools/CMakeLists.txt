# How the programs take flags, print and end.
add_library(topick_console STATIC cli/console.cpp cli/flags.cpp cli/results.cpp)
target_include_directories(topick_console INTERFACE .)
target_link_libraries(topick_console
  PUBLIC topick::topick fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 topick_core)
target_compile_definitions(topick_console PRIVATE TOPICK_VERSION="${PROJECT_VERSION}")

add_executable(topick
  cli/contests.cpp cli/describe.cpp cli/evaluation.cpp cli/explore.cpp cli/export.cpp
  cli/import.cpp cli/inputs.cpp cli/long_run.cpp cli/main.cpp cli/predict.cpp cli/recommend.cpp
  cli/text_flags.cpp cli/tokenize.cpp cli/topics.cpp cli/train.cpp cli/update.cpp)
target_link_libraries(topick PRIVATE topick_console)
if(TOPICK_HAS_CUDA)
  add_dependencies(topick topick_cuda)
endif()

add_executable(topick-bookshop demo/bookshop.cpp)
