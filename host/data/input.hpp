#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace topick {

/// Whether a file, named from the top of its folder or archive, is one that systems leave about.
bool is_hidden(const std::filesystem::path& path);

/// Whether `name` ends in one of `extensions`, which are separated by spaces, or did so before it
/// was compressed.
bool has_extension(const std::filesystem::path& name, std::string_view extensions);

/// Streams the decompressed bytes of a file, of standard input (`-`), or of each file of a tar or
/// zip archive. A path may lead on into an archive as into a folder: `splits.tar/u1.base`.
class Input {
 public:
  /// Unless told to `expect_several` files, takes an archive that has just one for that file.
  explicit Input(const std::filesystem::path& path, bool expect_several = false);
  ~Input();

  /// Of the current file, for messages.
  std::string name() const;
  /// The current file's path below the one that was opened; empty outside an archive.
  const std::string& member() const { return member_; }
  bool is_npz() const { return has_several_ && member_.ends_with(".npy"); }
  bool has_several() const { return has_several_; }
  /// Throws InputError if `has_several()`.
  Input& one_file();

  /// The next bytes of the current file, which last until the next call. None at its end.
  std::string_view read();
  bool next_file();
  /// How many hidden files and links were passed over.
  std::int64_t skipped() const { return skipped_; }

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  class Archive;

  std::optional<std::string> find_file();
  void look_ahead();
  [[noreturn]] void fail_for_several(const std::string& other) const;

  std::string path_;
  std::filesystem::path wanted_;  ///< the part of the path that lies within the archive
  std::unique_ptr<Archive> archive_;
  std::string member_;
  std::int64_t skipped_ = 0;
  bool has_several_ = false;

  // To learn whether a second file follows, the first is read into memory.
  std::string held_;
  bool has_given_held_ = false;
  bool is_all_held_ = false;
  std::optional<std::string> next_member_;
};

}  // namespace topick
