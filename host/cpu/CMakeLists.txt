add_library(topick_cpu STATIC
  backend.cpp dense.cpp least_squares.cpp ranker.cpp row_groups.cpp rows.cpp
  sgd_blocks.cpp sgd_solver.cpp sgd_steps.cpp shortlist.cpp triangles.cpp variational.cpp
  gibbs/dense_draw.cpp gibbs/dense_sampler.cpp gibbs/layout.cpp gibbs/sampler.cpp
  gibbs/sparse_draw.cpp gibbs/sparse_sampler.cpp)
target_link_libraries(topick_cpu PUBLIC topick_backend PRIVATE topick_algebra topick_host_maths PkgConfig::HighwaySort)
