add_executable(topick
  cli/command_line.cpp cli/console.cpp cli/describe.cpp cli/export.cpp cli/main.cpp
  cli/recommend.cpp cli/results.cpp cli/topics.cpp cli/train.cpp)
target_link_libraries(topick PRIVATE
  topick::topick CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(topick PRIVATE TOPICK_VERSION="${PROJECT_VERSION}")
if(TOPICK_HAS_CUDA)
  add_dependencies(topick topick_cuda)
endif()

add_executable(topick-bookshop demo/bookshop.cpp)
