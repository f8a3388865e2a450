#include "core/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <thread>
#include <utility>

#include "topick/error.hpp"

namespace topick {
namespace {

std::string cannot(std::string_view verb, const std::filesystem::path& path, int code) {
  return fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(code));
}

std::uint64_t hash_of_name(const std::filesystem::path& path) {
  const std::string name = path.filename();
  return XXH3_64bits(name.data(), name.size());
}

/// The name itself may be too long to add anything to.
std::string draft_prefix(const std::filesystem::path& path) {
  return fmt::format(".topick-{:016x}-", hash_of_name(path));
}

int open_folder_of(const std::filesystem::path& path) {
  return open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/// A folder opens only for reading, and so takes only shared locks. Each claimant therefore locks
/// its byte and then looks for another's lock on it. Where there are no locks, all succeed.
bool lock_alone(int folder, off_t byte) {
  const auto call = [&](int command, short type) {
    struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(folder, command, &range) == 0 ? range.l_type : F_UNLCK;
  };
  call(F_OFD_SETLK, F_RDLCK);
  if (call(F_OFD_GETLK, F_WRLCK) == F_UNLCK) return true;
  call(F_OFD_SETLK, F_UNLCK);
  return false;
}

}  // namespace

std::filesystem::path writable_path(const std::filesystem::path& path) {
  std::error_code failure;
  std::filesystem::path target = std::filesystem::absolute(path, failure);
  if (!failure) target = std::filesystem::weakly_canonical(target, failure);
  if (failure) throw InputError(cannot("write", path, failure.value()));
  const std::filesystem::file_status old = std::filesystem::status(target, failure);
  if (!target.has_filename() || (exists(old) && !is_regular_file(old)))
    throw InputError(fmt::format("cannot write '{}': not an ordinary file", path.string()));
  return target;
}

AtomicFile::AtomicFile(const std::filesystem::path& path)
    : path_(writable_path(path)),
      draft_(path_.parent_path() /
             fmt::format("{}{:08x}.tmp", draft_prefix(path_), std::random_device()())) {
  rlimit limit{};
  room_ = getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw InputError(cannot("write", path, errno));
  if (struct stat old{}; stat(path_.c_str(), &old) == 0)
    fchmod(descriptor_, old.st_mode & 0777);  // A private file stays private.
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  // The kernel would answer with a signal that ends the program.
  if (bytes.size() > room_) throw Error(cannot("write", path_, EFBIG));
  room_ -= bytes.size();
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes = bytes.subspan(written);
  }
}

// The bytes reach the disk before the name does, and the name before the caller goes on, perhaps
// to remove a checkpoint. Not every file system can sync a folder.
void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || rename(draft_.c_str(), path_.c_str()) != 0) fail();
  draft_.clear();
  close(std::exchange(descriptor_, open_folder_of(path_)));
  if (descriptor_ >= 0 && fsync(descriptor_) != 0 && errno == EIO) fail();
}

void AtomicFile::fail() const { throw Error(cannot("write", path_, errno)); }

void remove_drafts_of(const std::filesystem::path& path) {
  const std::filesystem::path target = writable_path(path);
  const std::string prefix = draft_prefix(target);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(target.parent_path(), ignored)) {
    if (entry.path().filename().string().starts_with(prefix)) unlink(entry.path().c_str());
  }
}

NameLock::NameLock(const std::filesystem::path& path) {
  const std::filesystem::path target = writable_path(path);
  folder_ = open_folder_of(target);
  // A process that was just killed needs a moment to let go.
  constexpr int kTries = 50;
  for (int tries = 0; tries < kTries; ++tries) {
    if (lock_alone(folder_, static_cast<off_t>(hash_of_name(target) >> 2))) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  close(folder_);
  throw InputError(fmt::format("another run is writing {}; let it end, or choose another output",
                               path.string()));
}

NameLock::~NameLock() { close(folder_); }

MappedFile::MappedFile(const std::filesystem::path& path) {
  std::error_code failure;
  size_ = std::filesystem::file_size(path, failure);
  if (failure) throw InputError(cannot("read", path, failure.value()));
  if (size_ == 0) return;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError(cannot("read", path, errno));
  address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int code = errno;
  close(descriptor);
  if (address_ == MAP_FAILED) throw Error(cannot("read", path, code));
}

void MappedFile::release_pages() const { madvise(address_, size_, MADV_DONTNEED); }

MappedFile::~MappedFile() {
  if (address_ != nullptr) munmap(address_, size_);
}

}  // namespace topick
