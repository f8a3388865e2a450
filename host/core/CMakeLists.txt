add_library(topick_core STATIC labels.cpp sparse.cpp)
target_include_directories(topick_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/host)
target_link_libraries(topick_core
  PUBLIC fmt::fmt OpenMP::OpenMP_CXX
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxHash tsl::robin_map)
