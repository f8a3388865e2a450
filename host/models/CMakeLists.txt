add_library(topick_models STATIC
  als.cpp common.cpp ctr.cpp gibbs_trainer.cpp implicit_factors.cpp lda.cpp lda_inference.cpp
  lda_priors.cpp model_table.cpp neighbours.cpp)
target_link_libraries(topick_models PUBLIC topick_backend)
add_subdirectory(sgd)
