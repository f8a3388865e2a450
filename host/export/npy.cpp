#include "export/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "core/json.hpp"
#include "core/parallel.hpp"
#include "core/tensor_names.hpp"
#include "topick/error.hpp"
#include "topick/scorer.hpp"
#include "topick/topics.hpp"

namespace topick {
namespace {

constexpr auto kManifest = "manifest.json";
constexpr auto kFormat = "topick-npy";
// Tables that a model holds sparse are made dense this many values at a time.
constexpr std::int64_t kPieceValues = 1 << 22;

class NpyWriter {
 public:
  explicit NpyWriter(ExportFolder& folder) : folder_(folder) {}

  void array(const std::string& name, std::span<const float> values) {
    start(name, {std::ssize(values)}).write(std::as_bytes(values));
  }

  void array(const std::string& name, MatrixView matrix) {
    start(name, {matrix.rows, matrix.columns}).write(std::as_bytes(matrix.values()));
  }

  template <class RowsFrom>
  void array(const std::string& name, std::int64_t rows, std::int64_t columns, RowsFrom rows_from) {
    AtomicFile& file = start(name, {rows, columns});
    const std::int64_t piece = ceil_div(kPieceValues, columns + 1);
    for (std::int64_t first = 0; first < rows; first += piece) {
      const Matrix part = rows_from(first, std::min(piece, rows - first));
      file.write(std::as_bytes(std::span(part.values)));
    }
  }

  void list(const std::string& name, LabelsView labels) {
    Json json = Json::array();
    for (std::int32_t i = 0; i < labels.size(); ++i) json.push_back(labels[i]);
    folder_.add(name).write(json.dump() + "\n");
    files_[name] = {{"length", labels.size()}};
  }

  const Json& files() const { return files_; }

 private:
  /// Writes a version 1.0 header, padded so that the data starts at a multiple of 64.
  AtomicFile& start(const std::string& name, const std::vector<std::int64_t>& shape) {
    constexpr std::string_view kMagic("\x93NUMPY\x01\x00", 8);
    constexpr std::int64_t kPreamble = kMagic.size() + sizeof(std::uint16_t);
    std::string header =
        fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                    fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    header.resize(round_up(kPreamble + std::ssize(header) + 1, 64) - kPreamble, ' ');
    header.back() = '\n';
    const auto size = static_cast<std::uint16_t>(header.size());

    AtomicFile& file = folder_.add(name);
    file.write(kMagic);
    file.write(std::as_bytes(std::span(&size, 1)));
    file.write(header);
    files_[name] = {{"dtype", "float32"}, {"shape", shape}};
    return file;
  }

  ExportFolder& folder_;
  Json files_;
};

void supersede_earlier_export(ExportFolder& folder) {
  const Json earlier = Json::parse(std::ifstream(folder.path() / kManifest), nullptr, false);
  if (!earlier.contains("files") || !earlier.contains("format") || earlier["format"] != kFormat)
    return;
  for (const auto& [name, about] : earlier["files"].items()) {
    if (name.find('/') == std::string::npos) folder.supersede(name);
  }
}

}  // namespace

void export_npy(const Model& model, ExportFolder& folder, const Notes& notes) {
  if (Scorer::offered_by(model) && !Scorer(model).has_vectors()) {
    throw InputError(model.kind() +
                     " has no vectors to export; hybrid, ctr, als and mf do, and "
                     "`topick recommend --all-users` writes any model's lists");
  }
  supersede_earlier_export(folder);
  NpyWriter writer(folder);
  Json manifest{{"format", kFormat},
                {"version", 1},
                {"model", model.kind()},
                {"options", as_json(model.options())}};
  if (Scorer::offered_by(model)) {
    const Scorer scorer(model);
    writer.array("user_vectors.npy", scorer.user_vectors);
    writer.array("item_vectors.npy", scorer.item_vectors);
    writer.list("user_ids.json", scorer.users);
    writer.list("item_ids.json", scorer.items);
    if (!scorer.item_titles.empty()) writer.list("item_titles.json", scorer.item_titles);
    manifest["score"] = "inner product";
    if (model.has(tensor::kHiddenRecalls)) {
      const std::span<const float> recalls = model.vector(tensor::kHiddenRecalls);
      manifest["score"] = "inner product, which is only part of the model's own score";
      notes("the vectors are only part of this model, and their products are not its scores");
      if (recalls.size() == 2) {
        manifest["recall_at_20"] = {{"model", recalls[0]}, {"these_vectors", recalls[1]}};
        notes(
            fmt::format("on hidden likes their recall@20 was {:.3f}, and the whole model's {:.3f}",
                        recalls[1], recalls[0]));
      }
    }
  }
  if (Topics::offered_by(model)) {
    const Topics topics(model);
    writer.array("topic_word.npy", topics.count(), topics.words().size(),
                 [&](auto first, auto count) { return topics.word_probabilities(first, count); });
    writer.array("doc_topic.npy", topics.documents().size(), topics.count(),
                 [&](auto first, auto count) { return topics.document_proportions(first, count); });
    writer.array("alpha.npy", topics.alpha());
    writer.list("vocabulary.json", topics.words());
    writer.list("doc_ids.json", topics.documents());
  }
  manifest["files"] = writer.files();
  folder.add(kManifest).write(manifest.dump(2) + "\n");
}

}  // namespace topick
