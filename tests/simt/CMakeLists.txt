find_package(Boost CONFIG REQUIRED COMPONENTS context)

set_source_files_properties(${TOPICK_KERNEL_SOURCES} PROPERTIES LANGUAGE CXX)
add_library(topick_emulated STATIC ${TOPICK_KERNEL_SOURCES} emulated_backend.cpp emulator.cpp)
target_include_directories(topick_emulated PUBLIC . .. ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(topick_emulated PUBLIC topick_backend PRIVATE Boost::context Eigen3::Eigen)
target_compile_options(topick_emulated PUBLIC -fno-strict-aliasing -Wno-unknown-pragmas)

topick_test(emulator_test SOURCES emulator_test.cpp LIBRARIES topick_emulated)
