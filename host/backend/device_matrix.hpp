#pragma once

#include <cstdint>
#include <memory>

namespace topick {

/// Rows in a backend's own memory, which only that backend may read. The backend chooses the
/// stride, and keeps the padding zero.
struct DeviceRows {
  float* data = nullptr;
  std::int64_t rows = 0;
  std::int32_t columns = 0;
  std::int32_t stride = 0;

  constexpr float* operator[](std::int64_t row) const { return data + row * stride; }
  constexpr DeviceRows slice(std::int64_t first, std::int64_t count) const {
    return {(*this)[first], count, columns, stride};
  }
};

/// Owns its rows.
class DeviceMatrix : public DeviceRows {
 public:
  /// Destroying one of these frees the memory.
  struct Storage {
    virtual ~Storage() = default;
  };

  DeviceMatrix() = default;
  DeviceMatrix(DeviceRows view, std::unique_ptr<Storage> storage)
      : DeviceRows(view), storage_(std::move(storage)) {}

 private:
  std::unique_ptr<Storage> storage_;
};

}  // namespace topick
