add_library(topick_update STATIC merge.cpp update.cpp)
target_link_libraries(topick_update PRIVATE topick_data topick_text topick_train)
target_link_libraries(topick_api INTERFACE $<LINK_ONLY:topick_update>)
