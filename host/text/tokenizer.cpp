#include "text/tokenizer.hpp"

#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/utext.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <utility>

#include "text/icu_status.hpp"
#include "text/stop_words.hpp"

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

/// Written without an early exit, so that it is vectorised.
bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char c : text) bits |= c;
  return bits < 0x80;
}

/// Whether ':' and '@' join letters depends on ICU's version, so here they never do.
char fold_ascii(unsigned char c) {
  if (c < ' ' || c == ':' || c == '@') return ' ';
  return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
}

void straighten_apostrophes(std::string& text) {
  std::size_t length = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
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
  static const std::bitset<0x10000> kFunctionWords = [] {
    std::bitset<0x10000> words;
    const icu::UnicodeString list = icu::UnicodeString::fromUTF8(kChineseStopWords);
    for (std::int32_t i = 1; i + 1 < list.length(); ++i) {
      if (u_isspace(list[i - 1]) != 0 && u_isspace(list[i + 1]) != 0) words.set(list[i]);
    }
    return words;
  }();
  if (token.size() != 3) return false;
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(token);
  return u_hasBinaryProperty(text[0], UCHAR_IDEOGRAPHIC) != 0 && !kFunctionWords[text[0]];
}

std::string_view without_possessive(std::string_view word) {
  return word.ends_with("'s") ? word.substr(0, word.size() - 2) : word;
}

/// Where the first stretch of space-separated pieces that all are (or all are not) ASCII ends.
std::size_t stretch_end(std::string_view text, bool ascii) {
  std::size_t end = 0;
  while (end < text.size()) {
    const std::size_t next = std::min(text.find(' ', end + 1), text.size());
    if (is_ascii(text.substr(end, next - end)) != ascii) break;
    end = next;
  }
  return end;
}

}  // namespace

Tokenizer::Tokenizer(bool keep_numbers) : keep_numbers_(keep_numbers) {
  IcuStatus status;
  normalizer_ = icu::Normalizer2::getNFKCCasefoldInstance(status);
  breaks_.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  status.assertSuccess();
}

std::span<const std::string_view> Tokenizer::words(std::string_view text) {
  words_.clear();
  text = fold(text);
  // No word spans a space, so ICU needs to see only the pieces that are not ASCII.
  for (bool ascii = true; !text.empty(); ascii = !ascii) {
    const std::string_view stretch = text.substr(0, stretch_end(text, ascii));
    ascii ? split_ascii(stretch) : split_unicode(stretch);
    text.remove_prefix(stretch.size());
  }
  return words_;
}

std::string_view Tokenizer::spelling(std::string_view word) {
  return without_possessive(fold(word));
}

std::string_view Tokenizer::fold(std::string_view text) {
  if (is_ascii(text)) {
    folded_ = text;
  } else {
    folded_.clear();
    IcuStatus status;
    icu::StringByteSink<std::string> sink(&folded_);
    normalizer_->normalizeUTF8(0, text, sink, nullptr, status);
    status.assertSuccess();
    straighten_apostrophes(folded_);
  }
  std::ranges::transform(folded_, folded_.begin(), [](char c) { return fold_ascii(c); });
  return folded_;
}

void Tokenizer::split_ascii(std::string_view text) {
  const auto kind = [&](std::size_t i) { return i < text.size() ? kAsciiRoles[text[i]].kind : 0; };
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (kind(i) == 0) continue;
    const std::size_t start = i;
    int kinds = 0;
    for (;; ++i) {
      for (; kind(i) != 0; ++i) kinds |= kind(i);
      if (i == text.size() || (kAsciiRoles[text[i]].joins & kind(i - 1) & kind(i + 1)) == 0) break;
    }
    take(text.substr(start, i - start), (kinds & kLetter) != 0, (kinds & kDigit) != 0);
  }
}

void Tokenizer::split_unicode(std::string_view text) {
  IcuStatus status;
  UText storage = UTEXT_INITIALIZER;
  const icu::LocalUTextPointer utf8(utext_openUTF8(&storage, text.data(), text.size(), status));
  breaks_->setText(utf8.getAlias(), status);
  status.assertSuccess();
  bool follows_loose = false;
  for (std::int32_t start = 0, end = breaks_->next(); end != icu::BreakIterator::DONE;
       start = end, end = breaks_->next()) {
    // ICU spells a name that its dictionary lacks one character at a time: 张|国|荣.
    const bool is_loose = is_loose_character(text.substr(start, end - start));
    if (std::exchange(follows_loose, is_loose) && is_loose) {
      const std::size_t joined = words_.back().size() + (end - start);
      words_.back() = text.substr(end - joined, joined);
      continue;
    }
    std::uint32_t categories = 0;
    for (utext_setNativeIndex(&storage, start);
         utext_getNativeIndex(&storage) < end && (categories & U_GC_L_MASK) == 0;) {
      categories |= U_GET_GC_MASK(utext_next32(&storage));
    }
    take(text.substr(start, end - start), (categories & U_GC_L_MASK) != 0,
         (categories & U_GC_ND_MASK) != 0);
  }
}

void Tokenizer::take(std::string_view token, bool has_letter, bool has_digit) {
  if (has_letter || (has_digit && keep_numbers_)) words_.push_back(without_possessive(token));
}

}  // namespace topick
