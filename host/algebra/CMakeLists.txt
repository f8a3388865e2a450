# Host arithmetic for models whose scores are more than an inner product.
add_library(topick_algebra STATIC inverse.cpp panel.cpp)
target_link_libraries(topick_algebra PUBLIC topick_core PRIVATE topick_host_maths)
