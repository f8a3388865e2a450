// Compressed files, archives and SciPy's matrices, made in memory.
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace topick::test {

/// Paths and their bytes.
using Files = std::vector<std::pair<std::string, std::string>>;

inline std::string archive_of(const Files& files, int format = ARCHIVE_FORMAT_TAR_GNUTAR,
                              int filter = ARCHIVE_FILTER_NONE) {
  std::string bytes;
  const auto append = [](archive* /*unused*/, void* to, const void* data, std::size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive* writer = archive_write_new();
  archive_write_set_format(writer, format);
  archive_write_add_filter(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const auto& [path, content] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

inline std::string compressed(const std::string& bytes, int filter) {
  return archive_of({{"data", bytes}}, ARCHIVE_FORMAT_RAW, filter);
}

/// `type` and `shape` as NumPy spells them: `<i4` and `(3,)`.
inline std::string npy(const std::string& type, const std::string& shape, std::string_view data) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}\n", type, shape);
  return fmt::format("\x93NUMPY\1{0}{1:c}{0}{2}{3}", '\0', header.size(), header, data);
}

template <class T>
std::string npy(const std::string& type, std::initializer_list<T> values) {
  return npy(type, fmt::format("({},)", values.size()),
             {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)});
}

/// The arrays of [[3, 0, 1], [0, 0, 0], [0, 5, 0]] as `csr`, `csc` or `coo`.
inline Files sparse_arrays(const std::string& format) {
  Files arrays{{"format.npy", npy("|S3", "()", format)}, {"shape.npy", npy("<i8", {3L, 3L})}};
  if (format == "csr") {
    arrays.insert(arrays.end(), {{"indptr.npy", npy("<i4", {0, 2, 2, 3})},
                                 {"indices.npy", npy("<i4", {2, 0, 1})},
                                 {"data.npy", npy("<f4", {1.F, 3.F, 5.F})}});
  } else if (format == "csc") {
    arrays.insert(arrays.end(), {{"indptr.npy", npy("<i8", {0L, 1L, 2L, 3L})},
                                 {"indices.npy", npy("<i8", {0L, 2L, 0L})},
                                 {"data.npy", npy("<f8", {3., 5., 1.})}});
  } else {
    arrays.insert(arrays.end(), {{"row.npy", npy("<i4", {2, 0, 0, 0, 1})},
                                 {"col.npy", npy(">i4", {1 << 24, 0, 2 << 24, 0, 0})},
                                 {"data.npy", npy<char>("|u1", {5, 2, 1, 1, 0})}});
  }
  return arrays;
}

}  // namespace topick::test
