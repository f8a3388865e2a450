add_library(topick_text STATIC
  dictionary.cpp names.cpp phrases.cpp stems.cpp stop_words.cpp tokenize.cpp tokenized_texts.cpp
  tokenizer.cpp vocabulary.cpp word_counter.cpp)
target_link_libraries(topick_text
  PUBLIC topick_core ICU::uc PkgConfig::xxHash tsl::robin_map
  PRIVATE ${STEMMER_LIBRARY})
