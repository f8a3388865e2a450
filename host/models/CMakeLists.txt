add_library(topick_models STATIC
  als.cpp common.cpp ctr.cpp footprints.cpp gibbs_trainer.cpp implicit_factors.cpp lda.cpp
  lda_priors.cpp model_table.cpp neighbours.cpp tfidf_weights.cpp trainer_state.cpp
  baselines/ease.cpp baselines/knn.cpp baselines/popularity.cpp baselines/tfidf.cpp
  hybrid/blend.cpp hybrid/hybrid.cpp hybrid/rehearsal.cpp hybrid/signals.cpp)
target_link_libraries(topick_models PUBLIC topick_backend topick_algebra)
add_subdirectory(sgd)

add_library(topick_lda_inference STATIC lda_inference.cpp)
target_link_libraries(topick_lda_inference PRIVATE topick_backend topick_host_maths)
target_link_libraries(topick_models PRIVATE topick_lda_inference)
