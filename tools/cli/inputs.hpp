// The flags that name data and options, for every command that takes them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "flags.hpp"
#include "text_flags.hpp"
#include "topick/topick.hpp"

namespace topick::cli {

constexpr const char* kDocumentsHelp =
    "A table, lines of text, a folder or archive, or bags of words";

/// Adds --docs, which it returns, and the flags that say how to read it.
Flag declare_documents(Flags flags, DocumentsFile& file, const std::string& help);
/// Likewise for --pairs.
Flag declare_pairs(Flags flags, LikesFile& file, const std::string& help);
/// Adds a flag for each of a model's options.
void declare_options(Flags flags, const ModelInfo& model, Options& options);
/// Adds the positional FILE.
void declare_model_file(Flags flags, std::filesystem::path& path);

struct DataFiles {
  /// Adds --likes, --ratings, --docs and --titles.
  void declare(Flags flags);

  /// Applies --format to the file or files that can have it.
  void set_format(const std::string& name);

  Inputs given() const;
  /// Of the data in plain files.
  double bytes() const;
  /// A file of likes or ratings, to be read as the flags say.
  LikesFile feedback_in(const std::filesystem::path& path) const;
  /// Throws InputError if `output` is one of the files.
  void refuse_to_overwrite(const std::filesystem::path& output) const;
  /// Reads what was given. Unless it is among `wanted`, --docs gives only titles.
  Dataset read(Inputs wanted, const Notes& notes) const;

  LikesFile likes;
  std::filesystem::path ratings;
  DocumentsFile documents;
  std::filesystem::path titles;
  TextFlags text;
};

}  // namespace topick::cli
