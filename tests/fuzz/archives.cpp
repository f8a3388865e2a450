// Archives of texts, of a table and of SciPy's arrays. Checksums would stop nearly every mutant, so
// most inputs are paths and contents, each after a return, and are packed here.
#include "support/archives.hpp"

#include "fuzz/results.hpp"

namespace topick::fuzz {
namespace {

std::string joined(char choice, const test::Files& files) {
  std::string bytes{choice};
  for (const auto& [path, content] : files) (((bytes += '\r') += path) += '\r') += content;
  return bytes;
}

test::Files files_in(std::string_view bytes) {
  const auto take = [&] {
    bytes.remove_prefix(std::min<std::size_t>(1, bytes.size()));
    const std::string piece(bytes.substr(0, bytes.find('\r')));
    bytes.remove_prefix(piece.size());
    return piece;
  };
  test::Files files;
  while (!bytes.empty()) files.push_back({take(), take()});
  return files;
}

}  // namespace

std::vector<std::string> seeds() {
  const test::Files texts{{"./in/a/1", "tea"}, {"in/.hidden", ""}, {"in/b/\xE9", "oak"}};
  return {joined('0', test::sparse_arrays("csr")),
          joined('1', test::sparse_arrays("csc")),
          joined('2', test::sparse_arrays("coo")),
          joined('0', {{"likes.csv", "a,x\n"}}),
          joined('2', texts),
          joined('6', texts),
          '3' + test::archive_of(texts, ARCHIVE_FORMAT_ZIP),
          '3' + test::archive_of(texts)};
}

void parse(std::string_view bytes) {
  const int choice = take_choice(bytes);
  std::filesystem::path path =
      file_of(choice % 4 == 3 ? std::string(bytes) : test::archive_of(files_in(bytes)));
  if (choice / 4 % 2 == 1) path /= "in";
  if (choice % 4 == 0) return require_valid({.likes = read_likes({path})});
  if (choice % 4 == 1) return require_valid({.ratings = read_ratings(path)});
  parse_documents({.path = path,
                   .format = choice >= 128 ? DocumentsFormat::kFolder : DocumentsFormat::kDetect});
}

}  // namespace topick::fuzz
