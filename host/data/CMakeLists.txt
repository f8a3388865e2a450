add_library(topick_data STATIC
  bags.cpp documents.cpp entries.cpp input.cpp json_row.cpp likes.cpp line_reader.cpp lists.cpp
  npz.cpp source.cpp table.cpp text_matrix.cpp texts.cpp)
target_link_libraries(topick_data
  PUBLIC topick_core
  PRIVATE topick_text LibArchive::LibArchive PkgConfig::HighwaySort PkgConfig::simdjson ZLIB::ZLIB)
