add_library(topick_cpu STATIC
  backend.cpp dense.cpp gibbs_draw.cpp gibbs_layout.cpp gibbs_sampler.cpp least_squares.cpp
  ranker.cpp row_kernels.cpp sgd_solver.cpp)
target_link_libraries(topick_cpu PUBLIC topick_backend PRIVATE topick_host_maths)
