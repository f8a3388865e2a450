#include "text/tokenizer.hpp"

#include <unicode/utext.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <utility>

#include "text/characters.hpp"
#include "text/dictionary.hpp"
#include "text/icu_status.hpp"
#include "topick/text.hpp"

namespace topick {
namespace {

// The ASCII part of Unicode's word boundary rules (UAX #29, WB5 to WB13b).
enum : std::uint8_t { kLetter = 1, kDigit = 2, kUnderscore = 4 };

struct AsciiRole {
  std::uint8_t kind = 0;   ///< nonzero for what words are made of
  std::uint8_t joins = 0;  ///< the kinds that this mark joins: "o'clock", "3.14"
};

constexpr auto kAsciiRoles = [] {
  std::array<AsciiRole, 128> roles{};
  for (int c = 'a'; c <= 'z'; ++c) roles[c].kind = kLetter;
  for (int c = '0'; c <= '9'; ++c) roles[c].kind = kDigit;
  roles['_'].kind = kUnderscore;
  roles['.'].joins = roles['\''].joins = kLetter | kDigit;
  roles[','].joins = roles[';'].joins = kDigit;
  return roles;
}();

constexpr std::string_view kPossessive = "'s";

/// Written without an early exit, so that it is vectorised.
bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char c : text) bits |= c;
  return bits < 0x80;
}

/// Where the first stretch of space-separated pieces that all are ASCII ends.
std::size_t ascii_end(std::string_view text) {
  constexpr std::size_t kBlock = 64;
  std::size_t end = 0;
  while (end + kBlock <= text.size() && is_ascii({&text[end], kBlock})) end += kBlock;
  while (end < text.size() && U8_IS_SINGLE(text[end])) ++end;
  if (end == text.size()) return end;
  const std::size_t space = text.rfind(' ', end);
  return space == std::string_view::npos ? 0 : space;
}

/// The first piece, with the space before it, to which a combining mark would attach.
std::string_view first_piece(std::string_view text) { return text.substr(0, text.find(' ', 1)); }

/// Where the first stretch of pieces of which none is ASCII ends.
std::size_t unicode_end(std::string_view text) {
  std::string_view rest = text;
  for (std::string_view piece; !is_ascii(piece = first_piece(rest));)
    rest.remove_prefix(piece.size());
  return text.size() - rest.size();
}

void straighten_apostrophes(std::string& text, std::size_t start) {
  std::size_t length = start;
  for (std::size_t i = start; i < text.size(); ++i) {
    const std::string_view rest = std::string_view(text).substr(i);
    const int curly = rest.starts_with("’") || rest.starts_with("‘") ? 3
                      : rest.starts_with("ʼ")                        ? 2
                                                                     : 0;
    text[length++] = curly > 0 ? '\'' : text[i];
    if (curly > 0) i += curly - 1;
  }
  text.resize(length);
}

/// Whether a token is one Chinese character that is no function word.
bool is_loose_character(std::string_view token) {
  constexpr std::size_t kBytes = 3;  // of a character below U+10000
  static const std::bitset<0x10000> kFunctionWords = [] {
    std::bitset<0x10000> characters;
    const std::vector<std::string> words = *built_in_stop_words("chinese");
    for (const std::string& word : words) {
      if (word.size() == kBytes) characters.set(first_character(word));
    }
    return characters;
  }();
  if (token.size() != kBytes) return false;
  const UChar32 character = first_character(token);
  return is_ideograph(character) && !kFunctionWords[character];
}

/// The general categories of a token's characters, up to its first letter.
std::uint32_t categories_of(std::string_view token) {
  std::uint32_t categories = 0;
  while (!token.empty() && (categories & U_GC_L_MASK) == 0)
    categories |= U_GET_GC_MASK(take_character(token));
  return categories;
}

std::string_view without_possessive(std::string_view word) {
  return word.ends_with(kPossessive) ? word.substr(0, word.size() - kPossessive.size()) : word;
}

bool is_capitalised(std::string_view typed) {
  const auto is_upper = [](char c) { return static_cast<unsigned>(c - 'A') < 26; };
  const bool is_initial = typed.size() == 1;
  const char second = typed[is_initial ? 0 : 1];
  const bool first_is_upper = is_upper(typed[0]);
  const bool second_is_upper = is_upper(second);
  if (U8_IS_SINGLE(typed[0] | second)) return first_is_upper & (is_initial | !second_is_upper);
  return u_isupper(take_character(typed)) != 0 && u_isupper(first_character(typed)) == 0;
}

}  // namespace

Tokenizer::Tokenizer(const TextSettings& text)
    : keep_numbers_(text.keep_numbers), segmentation_(text.segmentation) {
  if (text.dictionary.empty()) return;
  if (segmentation_ == Segmentation::kSpaces)
    throw InputError("--dictionary has no use with --tokenizer spaces, which cuts no word");
  Labels entries;
  for (const std::string& entry : text.dictionary) entries.push_back(spelling(entry));
  dictionary_ = std::make_shared<const Dictionary>(std::move(entries));
}

Tokenizer::Tokenizer(const Tokenizer& other)
    : keep_numbers_(other.keep_numbers_),
      segmentation_(other.segmentation_),
      dictionary_(other.dictionary_) {}

std::span<const Tokenizer::Word> Tokenizer::words(std::string_view text) {
  words_.clear();
  const std::size_t length = fold(text).size();
  text = std::string_view(folded_.append(kPadding, ' ')).substr(0, length);
  if (segmentation_ == Segmentation::kSpaces) {
    split_at_spaces(text);
  } else if (dictionary_ || segmentation_ == Segmentation::kCharacters) {
    split_around_whole_words(text);
  } else {
    split(text);
  }
  return words_;
}

std::string_view Tokenizer::spelling(std::string_view word) {
  return without_possessive(fold(word));
}

std::string_view Tokenizer::fold(std::string_view text) {
  typed_ = text;
  folded_ = text.substr(0, ascii_end(text));
  if (folded_.size() < text.size()) {
    aligned_ = folded_;
    for (text.remove_prefix(folded_.size()); !text.empty();) {
      const std::size_t ascii = ascii_end(text);
      const std::string_view piece = ascii > 0 ? text.substr(0, ascii) : first_piece(text);
      ascii > 0 ? void(folded_ += piece) : fold_unicode(piece);
      (aligned_ += piece).resize(folded_.size());
      text.remove_prefix(piece.size());
    }
    typed_ = aligned_;
  }
  // Whether ':' and '@' join letters depends on ICU's version, so here they never do.
  const bool cuts_at_marks = segmentation_ != Segmentation::kSpaces;
  std::ranges::transform(folded_, folded_.begin(), [=](unsigned char c) -> char {
    if (c < ' ' || (cuts_at_marks && (c == ':' || c == '@'))) return ' ';
    return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
  });
  return folded_;
}

void Tokenizer::fold_unicode(std::string_view piece) {
  const std::size_t start = folded_.size();
  IcuStatus status;
  const icu::Normalizer2* const normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status);
  status.assertSuccess();
  icu::StringByteSink<std::string> sink(&folded_);
  normalizer->normalizeUTF8(0, piece, sink, nullptr, status);
  status.assertSuccess();
  straighten_apostrophes(folded_, start);
}

/// Takes the dictionary's words, longest first from the left, and single characters if asked.
void Tokenizer::split_around_whole_words(std::string_view text) {
  std::size_t done = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t start = text.size() - rest.size();
    const UChar32 character = take_character(rest);
    std::size_t end = start + (dictionary_ ? dictionary_->longest_at(text, start) : 0);
    if (end == start && segmentation_ == Segmentation::kCharacters && is_ideograph(character))
      end = text.size() - rest.size();
    if (end == start) continue;
    split(text.substr(done, start - done));
    std::replace(&folded_[start], &folded_[end], ' ', '_');
    take(text.substr(start, end - start));
    done = end + (text.substr(end).starts_with(kPossessive) ? kPossessive.size() : 0);
    rest = text.substr(done);
  }
  split(text.substr(done));
}

void Tokenizer::split(std::string_view text) {
  // No word spans a space, so ICU needs to see only the pieces that are not ASCII.
  for (bool ascii = true; !text.empty(); ascii = !ascii) {
    const std::string_view stretch = text.substr(0, ascii ? ascii_end(text) : unicode_end(text));
    ascii ? split_ascii(stretch) : split_unicode(stretch);
    text.remove_prefix(stretch.size());
  }
}

void Tokenizer::split_ascii(std::string_view text) {
  const auto kind = [&](std::size_t i) { return i < text.size() ? kAsciiRoles[text[i]].kind : 0; };
  const int wanted = keep_numbers_ ? kLetter | kDigit : kLetter;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (kind(i) == 0) continue;
    const std::size_t start = i;
    int kinds = 0;
    for (;; ++i) {
      for (; kind(i) != 0; ++i) kinds |= kind(i);
      if (i == text.size() || (kAsciiRoles[text[i]].joins & kind(i - 1) & kind(i + 1)) == 0) break;
    }
    if ((kinds & wanted) != 0) take(without_possessive(text.substr(start, i - start)));
  }
}

void Tokenizer::split_unicode(std::string_view text) {
  IcuStatus status;
  if (!breaks_)
    breaks_.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  UText storage = UTEXT_INITIALIZER;
  const icu::LocalUTextPointer utf8(utext_openUTF8(&storage, text.data(), text.size(), status));
  status.assertSuccess();
  breaks_->setText(utf8.getAlias(), status);
  bool follows_loose = false;
  for (std::int32_t start = 0, end = breaks_->next(); end != icu::BreakIterator::DONE;
       start = end, end = breaks_->next()) {
    const std::string_view token = text.substr(start, end - start);
    // ICU spells a name that its dictionary lacks one character at a time: 张|国|荣.
    const bool is_loose = is_loose_character(token);
    if (std::exchange(follows_loose, is_loose) && is_loose) {
      words_.back().text = {words_.back().text.begin(), token.end()};
    } else if (is_word(categories_of(token))) {
      take(without_possessive(token));
    }
  }
}

void Tokenizer::split_at_spaces(std::string_view text) {
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(' ', start), text.size());
    const std::string_view token = text.substr(start, end - start);
    if (is_word(categories_of(token))) take(token);
  }
}

bool Tokenizer::is_word(std::uint32_t categories) const {
  return (categories & (keep_numbers_ ? U_GC_L_MASK | U_GC_ND_MASK : U_GC_L_MASK)) != 0;
}

/// Conditions that no branch predictor could follow are combined as bits.
void Tokenizer::take(std::string_view text) {
  constexpr std::size_t kLongWord = 5;  // Even titles write "of", "with" and "from" in lower case.
  const std::size_t start = text.data() - folded_.data();
  const std::string_view typed(&typed_[start], text.size());
  bool attached = false;
  if (words_.empty() || start > line_end_) {
    line_end_ = typed_.find('\n', start);
    in_prose_ = false;
  } else {
    const std::string_view before = words_.back().text;
    const std::size_t gap = text.begin() - before.end();
    const char mark = typed_[start - 1];
    attached = (gap == 0) | ((gap == 1) & ((mark == ' ') | (mark == '-')));
    if ((gap == 2) & (before.size() == 1)) attached = typed_.substr(start - 2, 2) == ". ";
  }
  if (!in_prose_) in_prose_ = text.size() >= kLongWord && u_islower(first_character(typed)) != 0;
  Word& word = words_.emplace_back();
  word = {text, is_capitalised(typed), attached, in_prose_};
}

}  // namespace topick
