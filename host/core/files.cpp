#include "core/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>

#include "topick/error.hpp"

namespace topick {
namespace {

std::string cannot(std::string_view verb, const std::filesystem::path& path, int code) {
  return fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(code));
}

}  // namespace

AtomicFile::AtomicFile(const std::filesystem::path& path) {
  std::error_code failure;
  path_ = std::filesystem::weakly_canonical(path, failure);  // Write through a link, not over it.
  if (failure) throw InputError(cannot("write", path, failure.value()));
  struct stat old{};
  const bool replaces = stat(path_.c_str(), &old) == 0;
  if (!path_.has_filename() || (replaces && !S_ISREG(old.st_mode))) {
    throw InputError(fmt::format("cannot write '{}': not an ordinary file", path.string()));
  }
  draft_ = path_.parent_path() / fmt::format(".topick-{:08x}.tmp", std::random_device()());
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw InputError(cannot("write", path, errno));
  if (replaces) fchmod(descriptor_, old.st_mode & 0777);  // A private file stays private.
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes = bytes.subspan(written);
  }
}

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || rename(draft_.c_str(), path_.c_str()) != 0) fail();
  draft_.clear();
}

void AtomicFile::fail() const { throw Error(cannot("write", path_, errno)); }

MappedFile::MappedFile(const std::filesystem::path& path) {
  std::error_code failure;
  size_ = std::filesystem::file_size(path, failure);
  if (failure) throw InputError(cannot("read", path, failure.value()));
  if (size_ == 0) return;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError(cannot("read", path, errno));
  address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
  const int code = errno;
  close(descriptor);
  if (address_ == MAP_FAILED) throw Error(cannot("read", path, code));
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) munmap(address_, size_);
}

}  // namespace topick
