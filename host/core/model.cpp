#include "topick/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>
#include <utility>

#include "core/checks.hpp"
#include "core/tensor_names.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

template <class T>
constexpr ElementType kTypeOf = std::is_same_v<T, float>          ? ElementType::kFloat32
                                : std::is_same_v<T, std::int32_t> ? ElementType::kInt32
                                : std::is_same_v<T, std::int64_t> ? ElementType::kInt64
                                                                  : ElementType::kByte;

template <class Container>
Tensor own(Container values) {
  const auto owner = std::make_shared<const Container>(std::move(values));
  return {kTypeOf<typename Container::value_type>,
          {std::ssize(*owner)},
          std::as_bytes(std::span(*owner)),
          owner};
}

template <class T>
std::span<const T> elements(const ModelParts& parts, const std::string& name,
                            std::size_t dimensions = 1) {
  const auto found = parts.tensors.find(name);
  tensor::require(found != parts.tensors.end(), name);
  const Tensor& stored = found->second;
  tensor::require(stored.type == kTypeOf<T> && stored.shape.size() == dimensions, name);
  return {reinterpret_cast<const T*>(stored.bytes.data()), stored.bytes.size() / sizeof(T)};
}

std::span<const std::int64_t> offsets_into(const ModelParts& parts, const std::string& name,
                                           std::size_t size) {
  const auto offsets = elements<std::int64_t>(parts, name + ".offsets");
  tensor::require(!offsets.empty() && std::in_range<std::int32_t>(offsets.size()) &&
                      offsets.front() == 0 && offsets.back() == size,
                  name);
  return offsets;
}

}  // namespace

void tensor::require(bool holds, std::string_view name) {
  if (!holds) throw InputError(fmt::format("the model is damaged: bad or missing '{}'", name));
}

LabelsView tensor::optional_titles(const Model& model, const std::string& name,
                                   std::int32_t count) {
  const LabelsView titles = model.has(name) ? model.labels(name) : LabelsView{};
  require(titles.empty() || titles.size() == count, name);
  return titles;
}

void ModelParts::put(const std::string& name, std::vector<float> values) {
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    throw Error(fmt::format("training diverged: '{}' holds a NaN or an infinity", name));
  }
  tensors[name] = own(std::move(values));
}

void ModelParts::put(const std::string& name, Matrix matrix) {
  put(name, std::move(matrix.values));
  tensors[name].shape = {matrix.rows, matrix.columns};
}

void ModelParts::put(const std::string& name, SparseRows matrix) {
  tensors[name + ".columns"] = own(std::vector{matrix.columns});
  tensors[name + ".offsets"] = own(std::move(matrix.offsets));
  tensors[name + ".indices"] = own(std::move(matrix.indices));
  put(name + ".values", std::move(matrix.values));
}

void ModelParts::put(const std::string& name, Labels labels) {
  tensors[name + ".offsets"] = own(std::move(labels.offsets));
  tensors[name + ".bytes"] = own(std::move(labels.bytes));
}

/// The tensors that have passed a check that reads them whole. Views are made often.
class Model::Checked {
 public:
  template <class Holds>
  void require_once(const std::string& name, Holds holds) {
    const std::scoped_lock lock(mutex_);
    if (names_.contains(name)) return;
    tensor::require(holds(), name);
    names_.insert(name);
  }

 private:
  std::mutex mutex_;
  std::set<std::string> names_;
};

Model::Model(ModelParts parts)
    : parts_(std::make_shared<const ModelParts>(std::move(parts))),
      checked_(std::make_shared<Checked>()) {}

bool Model::has(const std::string& name) const {
  return parts_->tensors.contains(name) || parts_->tensors.contains(name + ".offsets");
}

std::span<const float> Model::vector(const std::string& name) const {
  return elements<float>(*parts_, name);
}

MatrixView Model::matrix(const std::string& name) const {
  const float* const data = elements<float>(*parts_, name, 2).data();
  const std::vector<std::int64_t>& shape = parts_->tensors.at(name).shape;
  return {data, shape[0], shape[1]};
}

SparseView Model::sparse(const std::string& name) const {
  const auto columns = elements<std::int32_t>(*parts_, name + ".columns");
  const auto indices = elements<std::int32_t>(*parts_, name + ".indices");
  const auto values = elements<float>(*parts_, name + ".values");
  tensor::require(columns.size() == 1, name);
  const SparseView view{columns[0], offsets_into(*parts_, name, indices.size()), indices, values};
  checked_->require_once(name, [&] {
    return is_well_formed(view) && (name != tensor::kBags || has_word_counts(view));
  });
  return view;
}

LabelsView vocabulary_of(const Model& model) {
  if (!model.has(tensor::kBags))
    throw InputError("this " + model.kind() +
                     " model was trained without text, so it cannot read any");
  return model.labels(tensor::kWords);
}

LabelsView Model::labels(const std::string& name) const {
  const auto bytes = elements<char>(*parts_, name + ".bytes");
  const auto offsets = offsets_into(*parts_, name, bytes.size());
  checked_->require_once(name + ".offsets", [&] { return std::ranges::is_sorted(offsets); });
  return {offsets, {bytes.data(), bytes.size()}};
}

}  // namespace topick
