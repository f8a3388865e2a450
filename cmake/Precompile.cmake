# Parsing the standard library, fmt and GoogleMock is a third of the build, so it is done once: in
# one header for the tests, and one for the rest. Include this after the last target.

function(topick_targets_in folder result)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    topick_targets_in(${child} more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

function(topick_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES;OPTIONS;FOLDERS;EXCEPT")
  file(GENERATE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  target_precompile_headers(${name} PRIVATE ${arg_HEADERS})
  # A header serves only code that is built as it was.
  set(options -fPIC -fno-math-errno -fno-trapping-math ${arg_OPTIONS})
  target_link_libraries(${name} PRIVATE OpenMP::OpenMP_CXX)
  target_compile_options(${name} PRIVATE ${options})
  foreach(folder IN LISTS arg_FOLDERS)
    topick_targets_in(${folder} targets)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(NOT type MATCHES "INTERFACE_LIBRARY|UTILITY" AND NOT target IN_LIST arg_EXCEPT)
        target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX ${arg_LIBRARIES})
        target_compile_options(${target} PRIVATE ${options})
        target_precompile_headers(${target} REUSE_FROM ${name})
      endif()
    endforeach()
  endforeach()
endfunction()

set(common <algorithm> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional> <ranges>
           <span> <string> <variant> <vector>)
topick_precompile(topick_headers
  HEADERS ${common} <fmt/format.h> <fmt/ranges.h> LIBRARIES fmt::fmt FOLDERS host tools bench)
if(TOPICK_TESTS)
  find_package(GTest REQUIRED)
  # The tests' own code gains nothing from the optimiser but a longer build.
  topick_precompile(topick_test_headers
    HEADERS ${common} <fstream> <random> <gmock/gmock.h> LIBRARIES GTest::gmock OPTIONS -Og
    FOLDERS tests EXCEPT topick_emulated topick_test_support)
endif()
