#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "topick/dataset.hpp"
#include "topick/labels.hpp"
#include "topick/matrix.hpp"
#include "topick/options.hpp"
#include "topick/sparse.hpp"

namespace topick {

enum class ElementType { kInt64, kInt32, kFloat32, kByte };  // widest first, as in a file

struct Tensor {
  ElementType type;
  std::vector<std::int64_t> shape;
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;  ///< a vector, or a mapped file
};

/// What a model is made of. Trainers fill one in.
struct ModelParts {
  std::string kind;  ///< its name in the model table
  Options options;   ///< all of them, chosen ones too
  TextSettings text;
  std::map<std::string, Tensor, std::less<>> tensors;

  /// These throw Error for a NaN or an infinity, so no model ever holds one.
  void put(const std::string& name, std::vector<float> values);
  void put(const std::string& name, Matrix matrix);
  void put(const std::string& name, SparseRows matrix);
  void put(const std::string& name, Labels labels);
};

/// A trained model: immutable, cheap to copy, safe to share between threads, and tied to no
/// device. Most code reads it through Topics and Scorer.
class Model {
 public:
  explicit Model(ModelParts parts);

  /// Maps the file into memory. Throws InputError if it is damaged or from a newer version.
  static Model load(const std::filesystem::path& path);
  /// Replaces the file whole or not at all.
  void save(const std::filesystem::path& path) const;

  const ModelParts& parts() const { return *parts_; }
  const std::string& kind() const { return parts_->kind; }
  const Options& options() const { return parts_->options; }

  /// Views last as long as any copy of the model. The first call for a name checks the structure.
  bool has(const std::string& name) const;
  std::span<const float> vector(const std::string& name) const;
  MatrixView matrix(const std::string& name) const;
  SparseView sparse(const std::string& name) const;
  LabelsView labels(const std::string& name) const;

 private:
  class Checked;

  std::shared_ptr<const ModelParts> parts_;
  std::shared_ptr<Checked> checked_;
};

/// The words that a model reads new text with. Throws InputError if it was trained on none.
LabelsView vocabulary_of(const Model& model);

/// Throws InputError now if a model could not be saved there later.
void check_writable(const std::filesystem::path& path);

}  // namespace topick
