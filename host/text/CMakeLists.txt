add_library(topick_text STATIC tokenizer.cpp vocabulary.cpp word_counter.cpp)
target_link_libraries(topick_text PUBLIC topick_core ICU::uc PkgConfig::xxHash tsl::robin_map)
