#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>

#include "support/scratch.hpp"
#include "topick/error.hpp"
#include "topick/read.hpp"

namespace topick::test {

class Reading : public testing::Test {
 protected:
  /// What `describe` returns, or the message of the InputError that it throws.
  static std::string or_error(auto describe) {
    try {
      return describe();
    } catch (const InputError& error) {
      return error.what();
    }
  }

  /// "row: column column*2 | row: ..."
  static std::string show(LabelsView rows, LabelsView columns, SparseView matrix) {
    std::string text;
    for (std::int32_t row = 0; row < matrix.rows(); ++row) {
      text += fmt::format("{}{}:", row > 0 ? " | " : "", rows[row]);
      for (std::int64_t i = matrix.offsets[row]; i < matrix.offsets[row + 1]; ++i) {
        text += fmt::format(" {}", columns[matrix.indices[i]]);
        if (matrix.values[i] != 1) text += fmt::format("*{:g}", matrix.values[i]);
      }
    }
    return text;
  }

  Scratch scratch_;
  std::string noted_;
  Notes notes_ = [this](const std::string& note) { noted_ += note + '\n'; };
};

class ReadLikes : public Reading {
 protected:
  std::string read_file(const LikesFile& file) {
    return or_error([&] {
      const Likes likes = read_likes(file, notes_);
      return show(likes.users, likes.items, likes.by_user);
    });
  }
  std::string read(std::string_view bytes, LikesFile file = {}) {
    file.path = scratch_.write("likes", bytes);
    return read_file(file);
  }
  std::string read(std::string_view bytes, LikesFormat format) {
    return read(bytes, {.format = format});
  }
};

class ReadDocuments : public Reading {
 protected:
  std::string read_file(const DocumentsFile& file, const TextSettings& text = {}) {
    return or_error([&] {
      corpus_ = read_documents(file, text, notes_);
      return show(corpus_.ids, corpus_.vocabulary, corpus_.bags);
    });
  }
  std::string read(std::string_view bytes, DocumentsFile file = {}, const TextSettings& text = {}) {
    file.path = scratch_.write("docs", bytes);
    return read_file(file, text);
  }

  Corpus corpus_;
};

}  // namespace topick::test
