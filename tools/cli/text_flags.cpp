#include "text_flags.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "topick/read.hpp"
#include "topick/text.hpp"

namespace topick::cli {
namespace {

std::map<std::string, Segmentation> segmentations() {
  using enum Segmentation;
  return {{"words", kWords}, {"characters", kCharacters}, {"spaces", kSpaces}};
}

std::map<std::string, std::optional<NameRule>> name_rules() {
  using enum NameRule;
  return {{"join", kJoin}, {"split", kSplit}, {"drop", kDrop}};
}

template <class Choice>
std::string name_of(const std::map<std::string, Choice>& choices, Choice choice) {
  return std::ranges::find(choices, choice, [](const auto& named) { return named.second; })->first;
}

}  // namespace

void TextFlags::declare(Flags flags) {
  Flags group = flags.group("Text");
  group.choice("--tokenizer", text_.segmentation, segmentations(),
               "Cut Chinese into words (the default) or characters, or any text only at spaces");
  group.path("--dictionary", dictionary_, "Words to keep whole, one a line");
  group.toggle("--keep-numbers", text_.keep_numbers, "Keep tokens that have no letter");
  group.choice("--names", text_.names, name_rules(),
               "Make 'Tom Hanks' one word, two (the default) or none");
  group.toggle("--phrases", phrases_, "Join words that keep occurring together");
  group.value("--phrase-threshold", text_.phrase_threshold,
              fmt::format("Likewise, from this strength; 0 to 1 ({})", kPhraseThreshold));
  group.value("--stem", text_.stemmers, "Merge the forms of a word: english, russian, ...")
      .split_at_commas()
      .shown_as("LANGUAGE");
  group
      .path("--stop-words", stop_words_,
            "Words to drop: files with one a line, or default, english, chinese, chinese-names, "
            "russian or none; several with commas")
      .shown_as("LIST");
  group.value("--min-documents", text_.min_documents, "Drop words in fewer documents");
  group.value("--max-document-share", text_.max_document_share,
              "Drop words in a larger share of documents");
  group.value("--max-words", text_.max_words, "Keep only the most widespread words");
}

std::vector<std::filesystem::path> TextFlags::stop_lists() const {
  if (std::error_code absent; exists(stop_words_, absent)) return {stop_words_};
  std::vector<std::filesystem::path> lists;
  for (const auto list : std::views::split(stop_words_.native(), ','))
    lists.emplace_back(list.begin(), list.end());
  return lists;
}

std::vector<std::filesystem::path> TextFlags::files() const {
  std::vector<std::filesystem::path> paths = stop_lists();
  paths.push_back(dictionary_);
  return paths;
}

TextSettings TextFlags::settings(const std::string& encoding) const {
  TextSettings text = text_;
  if (phrases_) text.phrase_threshold = text.phrase_threshold.value_or(kPhraseThreshold);
  if (!dictionary_.empty()) text.dictionary = dictionary_words(read_words(dictionary_, encoding));
  if (!stop_words_.empty()) text.stop_words.emplace();
  for (const std::filesystem::path& list : stop_lists()) {
    const auto built_in = built_in_stop_words(list.native(), text.segmentation);
    std::error_code absent;
    const bool is_file = !built_in || (list != "none" && is_regular_file(list, absent));
    const std::vector<std::string> words = is_file ? read_words(list, encoding) : *built_in;
    text.stop_words->insert(text.stop_words->end(), words.begin(), words.end());
  }
  return text;
}

std::vector<std::pair<std::string, std::string>> describe_words(const TextSettings& text) {
  return {
      {"tokenizer", name_of(segmentations(), text.segmentation)},
      {"dictionary", fmt::format("{} words", text.dictionary.size())},
      {"names", text.names ? name_of(name_rules(), text.names) : "split"},
      {"phrase-threshold", text.phrase_threshold ? fmt::to_string(*text.phrase_threshold) : "none"},
      {"stem", text.stemmers.empty() ? "none" : fmt::to_string(fmt::join(text.stemmers, ","))}};
}

}  // namespace topick::cli
