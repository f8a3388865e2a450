add_library(topick_backend STATIC count_sums.cpp gibbs.cpp)
target_link_libraries(topick_backend PUBLIC topick_core)
target_compile_definitions(topick_backend PUBLIC TOPICK_VERSION="${PROJECT_VERSION}")
