# Dependencies point one way: core <- backend <- models <- train, query, export <- tools.
# `cpu` and ../kernels implement `backend` and know no model; models know no device.
add_subdirectory(core)
add_subdirectory(text)
add_subdirectory(data)
