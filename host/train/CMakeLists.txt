add_library(topick_train STATIC train.cpp)
target_link_libraries(topick_train PRIVATE topick_models topick_device)
