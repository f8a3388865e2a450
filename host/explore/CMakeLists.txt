add_library(topick_explore STATIC explain.cpp kmeans.cpp points.cpp space.cpp)
target_link_libraries(topick_explore PRIVATE topick_query topick_models topick_cpu topick_text)
target_link_libraries(topick_api INTERFACE $<LINK_ONLY:topick_explore>)
