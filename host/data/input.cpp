#include "data/input.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <cstring>
#include <system_error>
#include <utility>

#include "data/fields.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockBytes = 1 << 16;
/// An archive whose first file is longer is taken to have no other, until that file ends.
constexpr std::size_t kMaxHeldBytes = 1 << 24;

bool is_part_of_office_file(const fs::path& path) {
  return path == "mimetype" ||
         ((path.extension() == ".xml" || path.string().ends_with(".rels")) &&
          is_among(path.begin()->string(), "[Content_Types].xml _rels docProps xl"));
}

}  // namespace

bool is_hidden(const fs::path& path) {
  return std::any_of(path.begin(), path.end(), [](const fs::path& part) {
    return part.native().starts_with('.') ||
           is_among(part.native(), "__MACOSX Thumbs.db desktop.ini");
  });
}

bool has_extension(const fs::path& name, std::string_view extensions) {
  const bool is_compressed = is_among(name.extension().native(), ".gz .bz2 .xz .zst .zstd");
  return is_among(lower_case((is_compressed ? name.stem() : name).extension().native()),
                  extensions);
}

/// libarchive, to which a plain file is an archive of one. zlib undoes gzip for it, because
/// libarchive would not verify the checksum.
class Input::Archive {
 public:
  Archive(const fs::path& path, std::string name)
      : name_(std::move(name)),
        file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"),
              gzclose) {
    if (!file_) throw InputError(fmt::format("{}: {}", name_, std::strerror(errno)));
    for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                               archive_read_support_filter_zstd, archive_read_support_format_empty,
                               archive_read_support_format_raw, archive_read_support_format_tar,
                               archive_read_support_format_zip_streamable}) {
      support(archive_.get());
    }
    const auto on_read = [](archive* /*unused*/, void* self, const void** bytes) {
      *bytes = static_cast<Archive*>(self)->packed_.data();
      return static_cast<Archive*>(self)->fill();
    };
    check(archive_read_open(archive_.get(), this, nullptr, on_read, nullptr));
  }

  bool is_plain() const {
    return format() == ARCHIVE_FORMAT_RAW || format() == ARCHIVE_FORMAT_EMPTY;
  }

  /// Null at the end.
  archive_entry* next_entry() {
    // libarchive spells names in the thread's locale, and drops those that it cannot.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t usual = uselocale(utf8);
    archive_entry* entry = nullptr;
    const int result = archive_read_next_header(archive_.get(), &entry);
    const bool has_name =
        result >= ARCHIVE_WARN && result != ARCHIVE_EOF && archive_entry_pathname(entry) != nullptr;
    uselocale(usual);
    if (has_name && result != ARCHIVE_RETRY) return entry;
    if (result != ARCHIVE_EOF) fail();

    const bool has_end_mark =
        archive_filter_bytes(archive_.get(), 0) > archive_read_header_position(archive_.get());
    if (format() == ARCHIVE_FORMAT_TAR && !has_end_mark) fail();
    while (check(fill()) > 0) continue;  // on to gzip's checksum
    is_finished_ = true;
    return nullptr;
  }

  std::string_view read() {
    if (is_finished_) return {};
    const la_ssize_t size = archive_read_data(archive_.get(), bytes_.data(), bytes_.size());
    return {bytes_.data(), static_cast<std::size_t>(check(size))};
  }

 private:
  int format() const { return archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK; }

  la_ssize_t fill() {
    const int size = gzread(file_.get(), packed_.data(), packed_.size());
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (code == Z_OK) return size;
    has_failed_ = true;
    return ARCHIVE_FATAL;
  }

  la_ssize_t check(la_ssize_t result) const {
    if (result < 0 || has_failed_) fail();
    return result;
  }

  [[noreturn]] void fail() const {
    const char* cause = has_failed_ ? nullptr : archive_error_string(archive_.get());
    throw InputError(fmt::format("{}: the file is unreadable, cut short or damaged{}{}", name_,
                                 cause != nullptr ? ": " : "", cause != nullptr ? cause : ""));
  }

  std::string name_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::array<char, kBlockBytes> packed_;
  std::array<char, kBlockBytes> bytes_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  bool has_failed_ = false;
  bool is_finished_ = false;
};

Input::Input(const fs::path& path, bool expect_several)
    : path_(path == "-" ? "standard input" : path) {
  fs::path file = path;
  std::error_code error;
  if (path != "-" && fs::is_directory(path, error)) fail("this is a folder; name a file");
  while (!exists(fs::status(file, error)) && error == std::errc::not_a_directory) {
    if (file.has_filename())
      wanted_ = wanted_.empty() ? file.filename() : file.filename() / wanted_;
    file = file.parent_path();
  }
  archive_ = std::make_unique<Archive>(file, path_);

  const std::optional<std::string> first = find_file();
  if (archive_->is_plain() && wanted_.empty()) return;
  if (archive_->is_plain()) fail(fmt::format("{} is no tar or zip archive", file.string()));
  if (!first) fail(wanted_.empty() ? "the archive has no files" : "the archive has no such file");
  member_ = *first;
  if (member_.empty()) return;
  has_several_ = expect_several || member_.ends_with(".npy");
  if (!has_several_) look_ahead();
}

Input::~Input() = default;

std::string Input::name() const {
  return member_.empty() ? path_ : (fs::path(path_) / member_).string();
}

Input& Input::one_file() {
  if (is_npz()) throw InputError(path_ + ": this is a NumPy archive, not text");
  if (has_several_) fail_for_several(next_member_.value_or("..."));
  return *this;
}

std::string_view Input::read() {
  if (!std::exchange(has_given_held_, true) && !held_.empty()) return held_;
  if (is_all_held_) return {};
  const std::string_view bytes = archive_->read();
  if (bytes.empty() && !member_.empty() && !has_several_) {
    is_all_held_ = true;
    if (const std::optional<std::string> other = find_file()) fail_for_several(*other);
  }
  return bytes;
}

bool Input::next_file() {
  has_given_held_ = true;
  const std::optional<std::string> next =
      std::exchange(is_all_held_, false) ? next_member_ : find_file();
  member_ = next.value_or("");
  return next.has_value();
}

void Input::fail(const std::string& cause) const { throw InputError(name() + ": " + cause); }

/// The next file at or below `wanted_`, named from there.
std::optional<std::string> Input::find_file() {
  while (archive_entry* entry = archive_->next_entry()) {
    if (archive_->is_plain()) return "";
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    const fs::path whole =
        fs::path(archive_entry_pathname(entry)).relative_path().lexically_normal();
    if (is_part_of_office_file(whole))
      throw InputError(path_ +
                       ": this is a workbook or an office document; save it as CSV or text");
    const fs::path below = whole.lexically_relative(wanted_);
    if (whole.empty() || below.empty() || *below.begin() == "..") continue;
    if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr) {
      if (below == ".") return "";
      if (!is_hidden(below)) return below.string();
    }
    ++skipped_;
  }
  return std::nullopt;
}

void Input::look_ahead() {
  while (!is_all_held_ && held_.size() < kMaxHeldBytes) {
    const std::string_view bytes = archive_->read();
    held_ += bytes;
    is_all_held_ = bytes.empty();
  }
  if (is_all_held_) next_member_ = find_file();
  has_several_ = next_member_.has_value();
}

void Input::fail_for_several(const std::string& other) const {
  throw InputError(
      fmt::format("{}: the archive has several files ({}, {}, ...); name one, as in {}, or pass "
                  "--format folder if each is a document",
                  path_, member_, other, name()));
}

}  // namespace topick
