#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace topick {

/// The absolute path that writing to `path` would replace: a link's target, not the link. Throws
/// InputError if something other than an ordinary file is there.
std::filesystem::path writable_path(const std::filesystem::path& path);

/// A file that takes its name, whole and on disk, at commit(). Until then any old file stands.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_, draft_;
  int descriptor_;
  std::uint64_t room_;  ///< under the process's limit on a file's size
};

/// Removes what killed programs left of their AtomicFiles for this path. Hold its NameLock.
void remove_drafts_of(const std::filesystem::path& path);

/// Keeps a file's name from any other NameLock on this machine. It creates nothing, and ends with
/// its process however that ends. Throws InputError if the name is taken.
class NameLock {
 public:
  explicit NameLock(const std::filesystem::path& path);
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;
  ~NameLock();

 private:
  int folder_;
};

/// A whole file, mapped for reading. Its pages take memory only once they are read.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return {static_cast<std::byte*>(address_), size_}; }
  /// Gives back the memory of the pages read so far. They stay readable.
  void release_pages() const;

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace topick
