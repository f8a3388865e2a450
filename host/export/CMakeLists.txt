add_library(topick_export STATIC export.cpp npy.cpp)
target_link_libraries(topick_export PRIVATE topick_core)
