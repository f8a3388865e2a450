add_library(topick_device STATIC device.cpp)
target_link_libraries(topick_device PUBLIC topick_backend PRIVATE topick_cpu ${CMAKE_DL_LIBS})
target_compile_definitions(topick_device PRIVATE TOPICK_HAS_CUDA=$<BOOL:${TOPICK_HAS_CUDA}>)
