find_package(GTest REQUIRED)
include(GoogleTest)

# topick_test(NAME SOURCES files... LIBRARIES targets...)
function(topick_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

add_subdirectory(simt)

add_library(topick_test_support STATIC reference/reference.cpp support/backends.cpp support/generate.cpp)
target_link_libraries(topick_test_support
  PUBLIC topick::topick topick_emulated GTest::gmock
  PRIVATE PkgConfig::Highway)
if(TOPICK_HAS_CUDA)
  add_dependencies(topick_test_support topick_cuda)
endif()

add_subdirectory(text)
add_subdirectory(data)
topick_test(core_test SOURCES core/core_test.cpp core/model_file_test.cpp LIBRARIES topick_test_support)
topick_test(backend_test
  SOURCES backend/gibbs_test.cpp backend/graph_test.cpp backend/least_squares_test.cpp
          backend/ranking_test.cpp backend/sgd_test.cpp backend/variational_test.cpp
  LIBRARIES topick_test_support)
topick_test(large_indices_test SOURCES backend/large_indices_test.cpp LIBRARIES topick_test_support)
topick_test(models_test
  SOURCES models/baselines_test.cpp models/contract_test.cpp models/hybrid_test.cpp
          models/factor_models_test.cpp models/job_test.cpp models/lda_test.cpp
  LIBRARIES topick_test_support topick_models)

topick_test(cli_test SOURCES cli/cli_test.cpp LIBRARIES topick_test_support)
add_dependencies(cli_test topick topick-bench topick-bookshop)

add_subdirectory(eval)
add_subdirectory(explore)
add_subdirectory(format1)
add_subdirectory(fuzz)
add_subdirectory(runs)
add_subdirectory(sgd)
add_subdirectory(update)

if(TOPICK_SANITIZE)  # -Og builds the rest far sooner, but these are where the tests spend their time.
  foreach(target topick_algebra topick_cpu topick_emulated topick_lda_inference topick_models
                 topick_test_support)
    target_compile_options(${target} PRIVATE -O1)
  endforeach()
endif()
