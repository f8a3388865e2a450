#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "models/model_spec.hpp"

namespace topick {

/// The trainer of a model that takes one step and has no objective.
class ClosedForm final : public Trainer {
 public:
  ClosedForm(std::string name, const Dataset& data, std::function<void(ModelParts&)> solve)
      : name_(std::move(name)), data_(data), solve_(std::move(solve)) {}

  Stage stage() const override {
    const SparseView pairs = data_.ratings ? data_.ratings->by_user : data_.likes->by_user;
    return {name_, 1, static_cast<double>(pairs.entries()), data_.ratings ? "ratings" : "likes"};
  }
  void step(std::int64_t /*number*/) override { solve_(solved_); }
  double objective() override { return 0; }
  void snapshot(ModelParts& parts) override {
    parts.text = solved_.text;
    parts.tensors = solved_.tensors;
  }

 private:
  std::string name_;
  const Dataset& data_;
  std::function<void(ModelParts&)> solve_;
  ModelParts solved_;
};

}  // namespace topick
