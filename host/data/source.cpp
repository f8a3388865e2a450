// Tells the format of documents.
#include "data/source.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "data/document_columns.hpp"
#include "data/matrices.hpp"

namespace topick {
namespace {

using enum DocumentsFormat;
using Sample = std::vector<std::string_view>;

bool is_pair(std::string_view piece) {
  return take_digits(piece) >= 0 && piece.starts_with(':') && piece.size() > 1;
}

/// Whether lines are a number and then `word:count` pairs, as in LDA-C and SVMlight.
bool has_pairs(const Sample& sample) {
  for (std::string_view line : sample) {
    if (trimmed(line) == "0") continue;
    if (std::isnan(to_real(take_piece(line))) || !is_pair(take_piece(line))) return false;
    // One word among the pairs makes it prose: "3 10:30 meetings".
    for (auto piece = take_piece(line); !piece.empty(); piece = take_piece(line)) {
      if (piece.find(':') == piece.npos && !is_digit(piece[0])) return false;
    }
    return true;
  }
  return false;
}

bool has_conllu_comments(const Sample& sample) {
  return sample[0].starts_with('#') && std::ranges::any_of(sample, [](std::string_view line) {
           return line.starts_with("# sent_id") || line.starts_with("# text =");
         });
}

/// Whether lines start with a name of their own that has a digit, and then one of a few labels.
bool has_names_and_labels(const Sample& sample) {
  std::vector<std::string_view> names, labels;
  for (std::string_view line : sample) {
    names.push_back(take_piece(line));
    labels.push_back(take_piece(line));
  }
  return std::ranges::all_of(names, has_digit) && are_labels(labels) &&
         count_distinct(std::ssize(names), [&](int i) { return names[i]; }) == std::ssize(names);
}

/// Formats that show in a name or in the first lines. kDetect leaves tables and kinds of lines.
DocumentsFormat marked_format(LineReader& lines, const DocumentsFile& file) {
  if (is_matrix_market(lines) || looks_like_uci(lines)) return kMatrix;
  if (has_extension(lines.name(), ".svmlight .svm .libsvm")) return kSvmLight;
  const Sample sample = lines.sample();
  if (sample[0] == "#doc source pos typeindex type topic")
    lines.fail_file("this is MALLET's state; make a model of it with 'topick import'");
  if (!file.vocabulary.empty() || has_pairs(sample)) return kLdaC;
  if (has_extension(lines.name(), ".conllu") || has_conllu_comments(sample)) return kConllU;
  return has_extension(lines.name(), ".mallet") ? kMallet : kDetect;
}

DocumentsFormat format_of(LineReader& lines, const DocumentsFile& file, Layout& layout) {
  lines.sample();
  DocumentsFormat format = file.format;
  if (format == kDetect && !chooses_columns(file)) format = marked_format(lines, file);
  if (format == kDetect || format == kTable) layout = find_documents_layout(lines, file);
  if (format != kDetect) return format;
  if (is_documents_table(lines, layout, file)) return kTable;
  return has_names_and_labels(lines.sample()) ? kMallet : kLines;
}

}  // namespace

DocumentsSource::DocumentsSource(const DocumentsFile& given) : file(given), format(kFolder) {
  const auto fail = [&](const char* cause) { throw InputError(file.path.string() + ": " + cause); };
  const bool may_be_folder = file.format == kDetect || file.format == kFolder;
  if (std::error_code unreadable;
      !may_be_folder || file.path == "-" || !is_directory(file.path, unreadable)) {
    input.emplace(file.path, file.format == kFolder);
    if (input->is_npz() && (file.format == kDetect || file.format == kMatrix)) {
      format = kMatrix;
    } else if (!may_be_folder || !input->has_several()) {
      if (file.format == kFolder) fail("this is no folder or archive");
      format = format_of(lines.emplace(input->one_file(), file.encoding), file, layout);
    }
  }
  if (!holds_bags() && !file.vocabulary.empty())
    fail("--vocab is only for bags of words, such as LDA-C");
  if (format != kMatrix && file.transposed) fail("--transpose-docs is only for matrices");
  if (format != kTable && chooses_columns(file))
    fail("--id-column and --text-columns are only for tables");
}

bool DocumentsSource::holds_bags() const {
  return format == kLdaC || format == kCountedLists || format == kSvmLight ||
         format == kSvmLightFromZero || format == kMatrix;
}

}  // namespace topick
