#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace topick {

/// A list of UTF-8 strings held elsewhere, end to end: ids, titles or words.
struct LabelsView {
  std::span<const std::int64_t> offsets;  ///< size + 1 positions in `bytes`, or none
  std::string_view bytes;

  std::int32_t size() const {
    return offsets.empty() ? 0 : static_cast<std::int32_t>(offsets.size()) - 1;
  }
  bool empty() const { return size() == 0; }
  std::string_view operator[](std::int32_t i) const {
    return bytes.substr(offsets[i], offsets[i + 1] - offsets[i]);
  }
};

/// The owner of a LabelsView's arrays.
struct Labels {
  std::vector<std::int64_t> offsets{0};
  std::string bytes;

  Labels() = default;
  Labels(std::initializer_list<std::string_view> labels) {
    for (const std::string_view label : labels) push_back(label);
  }
  explicit Labels(LabelsView labels) {
    for (std::int32_t i = 0; i < labels.size(); ++i) push_back(labels[i]);
  }

  LabelsView view() const { return {offsets, bytes}; }
  operator LabelsView() const { return view(); }
  std::int32_t size() const { return view().size(); }
  bool empty() const { return size() == 0; }
  std::string_view operator[](std::int32_t i) const { return view()[i]; }
  bool operator==(const Labels&) const = default;

  void push_back(std::string_view label) {
    bytes += label;
    offsets.push_back(static_cast<std::int64_t>(bytes.size()));
  }
};

Labels as_labels(const std::vector<std::string>& strings);

/// For each of `wanted`, its first position in `labels`, or -1.
std::vector<std::int32_t> find_labels(LabelsView labels, LabelsView wanted);

/// "0", "1", ...: the ids of things that have none.
Labels numbered_labels(std::int32_t count);

}  // namespace topick
