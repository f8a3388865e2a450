# Dependencies point one way: core <- backend <- models <- train, query, export <- tools.
# `cpu` and ../kernels implement `backend` and know no model; models know no device.

# What host arithmetic is built with. Loops with square roots and comparisons vectorise only if
# they need not set errno or trap.
add_library(topick_host_maths INTERFACE)
target_link_libraries(topick_host_maths INTERFACE Eigen3::Eigen PkgConfig::Highway)
target_compile_definitions(topick_host_maths INTERFACE
  EIGEN_DONT_PARALLELIZE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
target_compile_options(topick_host_maths INTERFACE -fno-math-errno -fno-trapping-math)

add_subdirectory(core)
add_subdirectory(text)
add_subdirectory(data)
add_subdirectory(backend)
add_subdirectory(cpu)
add_subdirectory(device)
add_subdirectory(algebra)
add_subdirectory(models)
add_subdirectory(train)
add_subdirectory(query)
add_subdirectory(export)

# The public API: what tools and other projects link.
add_library(topick_api INTERFACE)
add_library(topick::topick ALIAS topick_api)
target_include_directories(topick_api INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(topick_api INTERFACE cxx_std_20)
foreach(part core text data device train query export)
  target_link_libraries(topick_api INTERFACE $<LINK_ONLY:topick_${part}>)
endforeach()

add_subdirectory(eval)
add_subdirectory(explore)
add_subdirectory(import)
add_subdirectory(update)
