target_sources(topick_models PRIVATE biases.cpp)
