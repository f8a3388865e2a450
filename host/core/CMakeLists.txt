add_library(topick_core STATIC
  checks.cpp files.cpp json.cpp labels.cpp matrix.cpp model.cpp model_file.cpp options.cpp
  scorer.cpp sparse.cpp topics.cpp)
target_include_directories(topick_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/host)
target_link_libraries(topick_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX
  PRIVATE PkgConfig::xxHash tsl::robin_map)
