add_library(topick_cpu STATIC
  backend.cpp dense.cpp gibbs_draw.cpp gibbs_layout.cpp gibbs_sampler.cpp least_squares.cpp
  ranker.cpp row_kernels.cpp sgd_solver.cpp)
target_link_libraries(topick_cpu
  PUBLIC topick_backend
  PRIVATE Eigen3::Eigen PkgConfig::Highway PkgConfig::OpenBLAS)
target_compile_definitions(topick_cpu PRIVATE
  EIGEN_USE_BLAS EIGEN_DONT_PARALLELIZE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
# Loops with square roots and comparisons vectorise only if they need not set errno or trap.
target_compile_options(topick_cpu PRIVATE -fno-math-errno -fno-trapping-math)
