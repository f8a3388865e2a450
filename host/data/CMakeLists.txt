add_library(topick_data STATIC
  documents.cpp json_row.cpp ldac.cpp likes.cpp line_reader.cpp table.cpp)
target_link_libraries(topick_data
  PUBLIC topick_core
  PRIVATE topick_text LibArchive::LibArchive nlohmann_json::nlohmann_json)
