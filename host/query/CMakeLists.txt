add_library(topick_query STATIC infer.cpp predict.cpp recommend.cpp)
target_link_libraries(topick_query PRIVATE topick_models topick_device topick_cpu)
