topick_test(data_test
  SOURCES documents_test.cpp files_test.cpp likes_test.cpp
  LIBRARIES topick_data LibArchive::LibArchive)
