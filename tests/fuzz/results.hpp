// What the readers' fuzz targets share.
#pragma once

#include "core/checks.hpp"
#include "data/source.hpp"
#include "fuzz/fuzz.hpp"

namespace topick::fuzz {

/// Removes the first byte, which stands for the flags, and returns it as a number from '0'.
inline int take_choice(std::string_view& bytes) {
  if (bytes.empty()) return 0;
  const auto choice = static_cast<std::uint8_t>(bytes[0] - '0');
  bytes.remove_prefix(1);
  return choice;
}

/// What was read must be fit to train on.
inline void require_valid(const Dataset& data) {
  try {
    check_dataset(data);
  } catch (const InputError& error) {
    require(false, error.what());
  }
}

/// Stops short of choosing words, which is slow and no parser.
inline void parse_documents(const DocumentsFile& file) {
  DocumentsSource source(file);
  if (source.holds_bags()) {
    const Bags bags = read_bags(source, Labels{"tea", "cup", "oak"}, ignore_notes);
    const SparseRows& counts = bags.counts.bags;
    require_valid({Corpus{
        .ids = numbered_labels(counts.rows()), .vocabulary = bags.counts.words, .bags = counts}});
    require(bags.labels.empty() || bags.labels.size() == counts.rows(), "a label for each bag");
    return;
  }
  std::int32_t texts = 0;
  const auto [ids, titles, labels] =
      read_texts(source, [&](std::string_view) { ++texts; }, ignore_notes);
  for (const Labels& names : {ids, titles, labels})
    require(names.empty() || names.size() == texts, "a name for each text");
}

}  // namespace topick::fuzz
