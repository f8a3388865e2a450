// Compression, encodings, archives and folders, and the limits that hold for every format.
#include <unistd.h>

#include <array>

#include "data/reading.hpp"
#include "support/archives.hpp"

namespace topick::test {
namespace {

using ::testing::HasSubstr;
using namespace std::string_literals;

TEST_F(ReadLikes, DecodesUtf16AcrossBlocks) {
  std::u16string text = u"\uFEFF";
  for (int i = 0; i < 20'000; ++i) text += u"猫😀,x\r\n";
  EXPECT_EQ(read({reinterpret_cast<const char*>(text.data()), 2 * text.size()}), "猫😀: x");
  EXPECT_THAT(noted_, HasSubstr("merged 19999 repeated pairs"));
}

TEST_F(ReadLikes, DecompressesAndRefusesCutArchives) {
  std::string text;
  for (int i = 0; i < 20'000; ++i) text += fmt::format("ю{},{}\n", i % 300, i);
  const std::string expected = read(text);
  ASSERT_THAT(expected, testing::StartsWith("ю0: 0 300 "));
  for (const int filter :
       {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD}) {
    const std::string bytes = compressed(text, filter);
    EXPECT_EQ(read(bytes), expected) << filter;
    EXPECT_THAT(read(bytes.substr(0, bytes.size() - 30)), HasSubstr("cut short")) << filter;
  }
  EXPECT_THAT(read(text + "a,\xC0\n"), HasSubstr("likes:20001: bytes that are not valid UTF-8"));
}

TEST_F(ReadLikes, ReadsStandardInput) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], "a,x\n", 4), 4);
  close(ends[1]);
  const int usual = dup(STDIN_FILENO);
  dup2(ends[0], STDIN_FILENO);
  EXPECT_EQ(read_file({"-"}), "a: x");
  dup2(usual, STDIN_FILENO);
  close(usual);
  close(ends[0]);
}

TEST_F(ReadLikes, DecodesTheEncodingThatIsNamed) {
  EXPECT_EQ(read("caf\xE9,x\n", {.encoding = "latin1"}), "café: x");
  EXPECT_EQ(read("\xC3\xA8,x\n", {.encoding = "GB18030"}), "猫: x");
  EXPECT_EQ(read("\xEA\xEE\xF2,x\n", {.encoding = "windows-1251"}), "кот: x");
  EXPECT_EQ(read("a\0,\0x\0"s, {.encoding = "utf-16le"}), "a: x");
  EXPECT_EQ(read("\xEF\xBB\xBFкот,x\n", {.encoding = "latin1"}), "кот: x");
  EXPECT_THAT(read("\xEA\xEE\xF2,x\n"), HasSubstr("--encoding"));
  EXPECT_THAT(read("a,x\n", {.encoding = "klingon"}), HasSubstr("--encoding klingon is unknown"));
}

TEST_F(ReadLikes, VerifiesGzipsChecksum) {
  std::string bytes = compressed("a,x\n", ARCHIVE_FILTER_GZIP);
  EXPECT_EQ(read(bytes + compressed("b,y\n", ARCHIVE_FILTER_GZIP)), "a: x | b: y");
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT(read(bytes), HasSubstr("damaged"));
}

TEST_F(ReadLikes, FindsAFileInAnArchive) {
  for (const int format : {ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FORMAT_ZIP}) {
    EXPECT_EQ(read(archive_of({{"__MACOSX/._a.csv", "?"}, {"a.csv", "a,x\n"}}, format)), "a: x");
    EXPECT_THAT(read(archive_of({{"ml/a.csv", "a,x\n"}, {"ml/b.csv", "b,y\n"}}, format)),
                HasSubstr("several files (ml/a.csv, ml/b.csv"));
    EXPECT_EQ(read_file({scratch_ / "likes/ml/b.csv"}), "b: y");
    EXPECT_THAT(read_file({scratch_ / "likes/ml/c.csv"}), HasSubstr("no such file"));
  }
  EXPECT_THAT(read(archive_of({{"[Content_Types].xml", "<"}}, ARCHIVE_FORMAT_ZIP)),
              HasSubstr("save it as CSV"));
}

TEST_F(ReadLikes, TakesOnlyWhatAMatrixStores) {
  EXPECT_EQ(read(archive_of(sparse_arrays("coo"), ARCHIVE_FORMAT_ZIP)), "2: 1*5 | 0: 0*3 2");
  EXPECT_THAT(noted_, HasSubstr("skipped 1 zero"));
  const Ratings ratings = read_ratings(scratch_ / "likes");
  EXPECT_EQ(show(ratings.users, ratings.items, ratings.by_user), "2: 1*5 | 0: 0 2 | 1: 0*0");
  EXPECT_EQ(read("%%MatrixMarket matrix coordinate real general\n2000000000 9 1\n2000000000 1 2\n"),
            "1999999999: 0*2");
}

TEST_F(ReadLikes, StopsAtTheLimitsOfALine) {
  // Joined frames are one stream, so this expands to a gigabyte.
  const auto bomb = [](char filling) {
    const std::string frame = compressed(std::string(1 << 20, filling), ARCHIVE_FILTER_ZSTD);
    std::string bytes = compressed("a,x\n", ARCHIVE_FILTER_ZSTD);
    for (int i = 0; i < 1000; ++i) bytes += frame;
    return bytes;
  };
  EXPECT_THAT(read(bomb('x')), HasSubstr("likes:2: the line is longer than 64 MiB"));
  EXPECT_THAT(read(bomb('\n')), HasSubstr("too many blank lines"));
  EXPECT_THAT(read("user,item\na,x" + std::string(30'000, ',') + "y\n"),
              HasSubstr("likes:2: more than 20000 fields"));
}

TEST_F(ReadDocuments, ReadsAFolderAsItsArchive) {
  const Files files{{"all/.DS_Store", "cup"},
                    {"all/drinks/1.txt", "tea\ncup"},
                    {"all/drinks/\xE9", ""},
                    {"all/trees/1.png", "\x89PNG\0"s},
                    {"all/trees/1.txt", "\xFF\xFEo\0a\0k\0"s}};
  for (const auto& [path, bytes] : files) {
    std::filesystem::create_directories((scratch_ / path).parent_path());
    scratch_.write(path, bytes);
  }
  scratch_.write("tar", archive_of(files, ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_GZIP));
  scratch_.write("zip", archive_of(files, ARCHIVE_FORMAT_ZIP));
  for (const char* path : {"all", "all/", "tar/all", "zip/all/"}) {
    noted_.clear();
    EXPECT_EQ(read_file({scratch_ / path}),
              "drinks/1.txt: tea cup | drinks/%E9: | trees/1.txt: oak")
        << path;
    EXPECT_EQ(corpus_.labels, (Labels{"drinks", "drinks", "trees"}));
    EXPECT_THAT(noted_, HasSubstr("skipped 1 hidden file"));
    EXPECT_THAT(noted_, HasSubstr("skipped 1 binary file"));
  }
  scratch_.write("all/trees/2.txt", "elm\ncaf\xE9");
  EXPECT_THAT(read_file({scratch_ / "all"}), HasSubstr("trees/2.txt:2: bytes that are not valid"));
}

TEST_F(ReadDocuments, TellsAnArchiveOfOneTableFromOneOfTexts) {
  const Files table{{"docs.csv", "id,text\n7,tea\n"}};
  EXPECT_EQ(read(archive_of(table)), "7: tea");
  EXPECT_EQ(read(archive_of(table), {.format = DocumentsFormat::kFolder}), "docs.csv: id text tea");
  EXPECT_THAT(read(archive_of({{"README", "oak"}, table[0]})),
              HasSubstr("docs.csv: this is a table"));
}

TEST_F(ReadDocuments, RefusesAnArchiveCutAnywhere) {
  const Files files{{"a/1", "tea cup"}, {"a/2", "oak elm"}, {"a/3", "pot lid"}};
  for (const int format : {ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FORMAT_ZIP}) {
    const std::string bytes = archive_of(files, format);
    const bool is_zip = format == ARCHIVE_FORMAT_ZIP;
    const std::size_t step = is_zip ? 1 : 256, last = is_zip ? bytes.find("PK\1\2") : 6 * 512;
    for (std::size_t size = is_zip ? 4 : 512; size <= last; size += step)
      EXPECT_THAT(read(bytes.substr(0, size)), HasSubstr("cut short")) << size << " of " << format;
  }
}

}  // namespace
}  // namespace topick::test
