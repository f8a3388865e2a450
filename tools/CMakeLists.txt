# What the programs print, and how they end.
add_library(topick_console STATIC cli/console.cpp cli/results.cpp)
target_include_directories(topick_console INTERFACE .)
target_link_libraries(topick_console PUBLIC topick::topick fmt::fmt nlohmann_json::nlohmann_json)

add_executable(topick
  cli/command_line.cpp cli/describe.cpp cli/export.cpp cli/recommend.cpp cli/topics.cpp
  cli/train.cpp)
target_link_libraries(topick PRIVATE topick_console CLI11::CLI11)
target_compile_definitions(topick PRIVATE TOPICK_VERSION="${PROJECT_VERSION}")
if(TOPICK_HAS_CUDA)
  add_dependencies(topick topick_cuda)
endif()

add_executable(topick-bookshop demo/bookshop.cpp)
