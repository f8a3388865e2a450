topick_test(text_test SOURCES text_test.cpp LIBRARIES topick_text)
