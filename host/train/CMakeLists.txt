add_library(topick_train STATIC checkpoint.cpp job.cpp journal.cpp room.cpp run.cpp train.cpp)
target_link_libraries(topick_train PRIVATE topick_models topick_device PkgConfig::xxHash)
