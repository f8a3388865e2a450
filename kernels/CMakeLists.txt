# Everything but cuda/ is also built as plain C++, for the emulator in tests/simt.
set(sources
  common/memory.cpp common/shapes.cpp cuda_backend.cpp
  factor/card_sparse.cu factor/cholesky.cu factor/least_squares.cu factor/long_rows.cu
  factor/sgd.cu factor/sgd_layout.cu factor/short_rows.cu factor/sums.cu factor/variational.cu
  ranking/top_k.cu
  topic/document_rows.cu topic/draw.cu topic/gibbs_sampler.cu topic/shard.cu topic/word_table.cu)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(TOPICK_KERNEL_SOURCES ${sources} PARENT_SCOPE)

if(TOPICK_HAS_CUDA)
  add_library(topick_cuda MODULE ${sources} cuda/runtime.cu)
  target_include_directories(topick_cuda PRIVATE . cuda)
  target_link_libraries(topick_cuda PRIVATE topick_backend CUDA::cublas)
  target_link_options(topick_cuda PRIVATE LINKER:--no-undefined)
endif()
