add_library(topick_eval STATIC
  contest.cpp evaluate.cpp parts.cpp ranking_quality.cpp rating_quality.cpp split.cpp
  topic_quality.cpp tune.cpp)
target_link_libraries(topick_eval PRIVATE topick_core topick_cpu topick_export topick_query topick_train)
target_link_libraries(topick_api INTERFACE $<LINK_ONLY:topick_eval>)
