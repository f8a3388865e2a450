#include "models/trainer_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "topick/error.hpp"

namespace topick {
namespace {

void require(bool holds, const std::string& name) {
  if (!holds) throw InputError(fmt::format("'{}' is missing or does not fit this run", name));
}

}  // namespace

OptionValue TrainerState::exchange(const std::string& name, OptionValue number) {
  if (!restores()) {
    parts_->options.set(name, number);
    return number;
  }
  const auto found = saved_->options().values().find(name);
  require(found != saved_->options().values().end() && found->second.index() == number.index(),
          name);
  return found->second;
}

void TrainerState::take(const std::string& name, std::vector<float>& values) {
  if (!restores()) return parts_->put(name, std::move(values));
  require(saved_->has(name) && saved_->vector(name).size() == values.size(), name);
  std::ranges::copy(saved_->vector(name), values.begin());
}

// The container has no 16-bit type, so each topic is a row of two bytes.
void TrainerState::take(const std::string& name, std::vector<Topic>& topics,
                        std::int32_t topic_count) {
  const std::vector<std::int64_t> shape{std::ssize(topics), sizeof(Topic)};
  if (!restores()) {
    const auto owner = std::make_shared<const std::vector<Topic>>(std::move(topics));
    parts_->tensors[name] = {ElementType::kByte, shape, std::as_bytes(std::span(*owner)), owner};
    return;
  }
  const auto found = saved_->parts().tensors.find(name);
  require(found != saved_->parts().tensors.end(), name);
  const Tensor& stored = found->second;
  require(stored.type == ElementType::kByte && stored.shape == shape, name);
  std::memcpy(topics.data(), stored.bytes.data(), stored.bytes.size());
  require(std::ranges::all_of(topics, [&](Topic topic) { return topic < topic_count; }), name);
}

void TrainerState::take(const std::string& name, Matrix& matrix) {
  if (!restores()) return parts_->put(name, std::move(matrix));
  std::ranges::copy(saved_matrix(name, matrix.rows, matrix.columns).values(),
                    matrix.values.begin());
}

void TrainerState::take(const std::string& name, SparseRows& matrix, std::int32_t rows,
                        std::int32_t columns) {
  if (!restores()) return parts_->put(name, std::move(matrix));
  require(saved_->has(name), name);
  matrix = copy_of(saved_->sparse(name));
  require(matrix.rows() == rows && matrix.columns == columns, name);
}

void TrainerState::keep(const std::string& name, DeviceMatrix& matrix) {
  if (!restores()) return parts_->put(name, backend_.download(matrix));
  const MatrixView saved = saved_matrix(name, matrix.rows, matrix.columns);
  matrix = {};  // or the device would need room for both
  matrix = backend_.upload(saved);
}

MatrixView TrainerState::saved_matrix(const std::string& name, std::int64_t rows,
                                      std::int64_t columns) const {
  require(saved_->has(name), name);
  const MatrixView saved = saved_->matrix(name);
  require(saved.rows == rows && saved.columns == columns, name);
  return saved;
}

}  // namespace topick
