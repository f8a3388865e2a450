# Sets TOPICK_HAS_CUDA, and if it is true enables the language.
set(TOPICK_HAS_CUDA OFF)
if(NOT TOPICK_CUDA)
  return()
endif()

find_program(TOPICK_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(TOPICK_NVCC)
  execute_process(COMMAND ${TOPICK_NVCC} --version OUTPUT_VARIABLE version_text)
  string(REGEX MATCH "release ([0-9.]+)" unused "${version_text}")
  set(nvcc_version ${CMAKE_MATCH_1})
endif()
if(NOT TOPICK_NVCC OR nvcc_version VERSION_LESS 12)
  if(NOT TOPICK_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "TOPICK_CUDA is ON, but no nvcc of release 12 or later was found")
  endif()
  message(STATUS "No nvcc of release 12 or later: building without the CUDA backend")
  return()
endif()

execute_process(COMMAND ${TOPICK_NVCC} --list-gpu-code OUTPUT_VARIABLE known_text)
string(REGEX MATCHALL "[0-9]+" known "${known_text}")
if(TOPICK_CUDA_ARCHITECTURES STREQUAL "all")
  # Machine code runs on later cards of the same major version, so these cover 7.5 to 12.x.
  foreach(architecture 75 80 86 89 90 100 110 120)
    if(architecture IN_LIST known)
      list(APPEND architectures ${architecture}-real)
      set(newest ${architecture})
    endif()
  endforeach()
  list(APPEND architectures ${newest}-virtual)
elseif(TOPICK_CUDA_ARCHITECTURES STREQUAL "one")
  # The first card's. Without a card, the oldest, whose PTX every later card can compile.
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capability ERROR_QUIET)
  string(REGEX MATCH "^([0-9]+)\\.([0-9])" found "${capability}")
  set(architectures ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
  if(NOT found OR NOT architectures IN_LIST known OR architectures LESS 75)
    set(architectures 75)
  endif()
else()
  set(architectures ${TOPICK_CUDA_ARCHITECTURES})
endif()
message(STATUS "CUDA ${nvcc_version}, for architectures ${architectures}")

set(CMAKE_CUDA_COMPILER ${TOPICK_NVCC} CACHE FILEPATH "nvcc")
set(CMAKE_CUDA_ARCHITECTURES ${architectures})
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(TOPICK_HAS_CUDA ON)

if(CMAKE_VERSION VERSION_LESS 3.25.2)  # It does not know how to ask nvcc for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

# Quotients and roots within two units in the last place need no subroutine in an inner loop.
set(cuda_options --expt-relaxed-constexpr --prec-div=false --prec-sqrt=false -lineinfo
                 -Xcompiler=-fopenmp,-Wall,-Wno-sign-compare
                 -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
if(TOPICK_WERROR)
  list(APPEND cuda_options --Werror=all-warnings -Xcompiler=-Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
