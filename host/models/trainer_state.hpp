#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "backend/backend.hpp"
#include "topick/model.hpp"

namespace topick {

/// What a trainer carries from one step to the next, on its way to a checkpoint or back from one.
/// The trainer names each variable once, and the same call saves or restores it. Names and
/// meanings are part of the checkpoint's format (docs/long-runs.md).
///
/// Restoring throws InputError if a variable is missing or would change its shape.
class TrainerState {
 public:
  /// Saves into `parts`: numbers as options, and the rest as tensors.
  TrainerState(ModelParts& parts, Backend& backend) : parts_(&parts), backend_(backend) {}
  /// Restores from `saved`.
  TrainerState(const Model& saved, Backend& backend) : saved_(&saved), backend_(backend) {}

  bool restores() const { return saved_ != nullptr; }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  void keep(const std::string& name, Number& number) {
    using Wide = std::conditional_t<std::is_integral_v<Number>, std::int64_t, double>;
    number = static_cast<Number>(std::get<Wide>(exchange(name, static_cast<Wide>(number))));
  }
  /// Saving empties these. Use them for copies that a sampler or a solver has just handed out.
  void take(const std::string& name, std::vector<float>& values);
  void take(const std::string& name, std::vector<Topic>& topics, std::int32_t topic_count);
  void take(const std::string& name, Matrix& matrix);
  void take(const std::string& name, SparseRows& matrix, std::int32_t rows, std::int32_t columns);
  /// Saving leaves these as they are.
  void keep(const std::string& name, DeviceMatrix& matrix);
  template <class Values>
    requires std::is_class_v<Values>
  void keep(const std::string& name, Values& values) {
    if (restores()) return take(name, values);
    Values copy = values;
    take(name, copy);
  }

 private:
  OptionValue exchange(const std::string& name, OptionValue number);
  MatrixView saved_matrix(const std::string& name, std::int64_t rows, std::int64_t columns) const;

  ModelParts* parts_ = nullptr;
  const Model* saved_ = nullptr;
  Backend& backend_;
};

}  // namespace topick
