add_library(topick_import STATIC mallet_state.cpp)
target_link_libraries(topick_import PUBLIC topick_core PRIVATE topick_data topick_text)
target_link_libraries(topick_api INTERFACE $<LINK_ONLY:topick_import>)
