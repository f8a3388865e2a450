target_sources(topick_models PRIVATE bias.cpp biases.cpp bpr.cpp mf.cpp sgd_trainer.cpp)
