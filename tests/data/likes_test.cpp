#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <array>

#include "data/reading.hpp"

namespace topick::test {
namespace {

using ::testing::HasSubstr;
using namespace std::string_literals;

class ReadLikes : public Reading {
 protected:
  std::string read_path(const std::filesystem::path& path, LikesFormat format = {}) {
    return or_error([&] {
      const Likes likes = read_likes({path, format}, notes_);
      return show(likes.users, likes.items, likes.by_user);
    });
  }
  std::string read(std::string_view bytes, LikesFormat format = {}) {
    return read_path(scratch_.write("likes", bytes), format);
  }
};

std::string compressed(const std::string& text, int filter) {
  std::string bytes(text.size() + 4096, 0);
  std::size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_add_filter(writer, filter);
  archive_write_set_format_raw(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  archive_entry* entry = archive_entry_new();
  archive_entry_set_filetype(entry, AE_IFREG);
  archive_write_header(writer, entry);
  archive_write_data(writer, text.data(), text.size());
  archive_entry_free(entry);
  archive_write_free(writer);
  return bytes.substr(0, size);
}

TEST_F(ReadLikes, GivesOneResultForEverySpelling) {
  for (const char* bytes : {
           "user,item\na,x\nb,y\na,y\n",
           "a,x\nb,y\na,y",
           "a\tx\r\nb\ty\r\n\r\na\ty\r\n",
           "user;item\ra;x\rb;y\r;\ra;y\r",
           "\xEF\xBB\xBF\"User ID\", \"Item ID\"\n\"a\", x\nb , \"y\"\na,y\n",
           "timestamp,movieId,userId\n5,x,a\n6,y,b\n7,y,a\n",
           ",uid,artistID\n0,a,x\n1,b,y\n2,a,y\n",
           "Likes, March\n\nuser,item,,\na,x,,\nb,y,,\nuser,item\na,y,,\n",
           "a,x,1362084991\nb,y,1362084992\na,y,1362084993\n",
           "a,x,2020-01-02\nb,y,2020-01-03\na,y,2020-01-04\n",
           "# Exported\n# From\tTo\na\tx\nb\ty\na\ty\n",
           "user item\na x\nb y\na y\n",
           "a x y x\nb  y\nc\n",
           "a\tx\ty\tx\nb\ty\n",
           R"({"user":"a","item":"x"}
              {"item":"y","user":"b"}
              {"user":"a","item":"y","tags":[1,{"item":2}]})",
       }) {
    EXPECT_EQ(read(bytes), "a: x y | b: y") << bytes;
  }
}

TEST_F(ReadLikes, KeepsIdsAsTyped) {
  EXPECT_EQ(read("\"ан,на\",x\n007,x\n7,x\n9007199254740993,x\n"),
            "ан,на: x | 007: x | 7: x | 9007199254740993: x");
  EXPECT_EQ(read(R"({"user":9007199254740993,"item":1.50})"), "9007199254740993: 1.50");
  EXPECT_EQ(read("alice,book\nbob,film\n"), "alice: book | bob: film");
}

TEST_F(ReadLikes, SeesAHeaderOfUnknownNamesAboveNumbers) {
  EXPECT_EQ(read("who,what,much\n1,2,3\n4,5,6\n"), "1: 2*3 | 4: 5*6");
}

TEST_F(ReadLikes, AddsWeightsAndSkipsZeros) {
  EXPECT_EQ(read("plays;user;item\n2;a;x\n0;b;z\n1,5;a;x\n1e1;a;y\n"), "a: x*3.5 y*10");
  EXPECT_THAT(noted_, HasSubstr("skipped 1 row of weight 0"));
  EXPECT_THAT(noted_, HasSubstr("merged 1 repeated pair"));
}

TEST_F(ReadLikes, NamesTheLineOfABadRow) {
  for (const char* row : {"b,y,-1", "b,y,nan", "b,y,inf", "b,y,1e99", "b,y,many", "b,y,", "b,y",
                          ",y,1", "b,y,1,2", "b,y,\"1,234\"", "b,\"y,1", "b,\xFF,1", "b,y,1\xD0"}) {
    EXPECT_THAT(read("user,item,weight\na,x,1\n"s + row), HasSubstr("likes:3: ")) << row;
  }
  EXPECT_THAT(read(R"({"user":1,"item":[2,3]})"), HasSubstr("likes:1: 'item' holds a list"));
  EXPECT_THAT(read("{\"user\":1,\"item\":2}\n{\"user\":"), HasSubstr("likes:2: "));
  EXPECT_THAT(read("My likes\na,x\nb,y\n"), HasSubstr("likes:1: "));
  EXPECT_THAT(read("a,x,3e38\na,x,3e38\n"), HasSubstr("infinity"));
}

TEST_F(ReadLikes, AsksWhenTriplesMayBeLists) {
  const char* triples = "7 2 3\n8 5 6\n";
  EXPECT_THAT(read(triples), HasSubstr("--likes-format"));
  EXPECT_EQ(read(triples, LikesFormat::kTable), "7: 2*3 | 8: 5*6");
  EXPECT_EQ(read(triples, LikesFormat::kLists), "7: 2 3 | 8: 5 6");
  EXPECT_THAT(read("a,x,y,z\nb,y\n"), HasSubstr("--likes-format"));
  EXPECT_EQ(read("7\t2 3 4\n8\t2\n"), "7: 2 3 4 | 8: 2");
  EXPECT_EQ(read("a\tx y\nb\ty\n", LikesFormat::kLists), "a: x y | b: y");
  EXPECT_THAT(noted_, HasSubstr("read 3 likes of 2 items"));
  EXPECT_EQ(read("user,items\n7,2 3\n8,2 4\n9,5\n"), "7: 2 3 | 8: 2 4 | 9: 5");
}

TEST_F(ReadLikes, ReadsLinesThatStartWithTheirLength) {
  EXPECT_EQ(read("2 0 2\n0\n1 2"), "0: 0 2 | 2: 2");
  EXPECT_EQ(read("1 5\n1 6\n", LikesFormat::kLists), "0: 5 | 1: 6");
  EXPECT_EQ(read("1 5\n2 6 7\n", LikesFormat::kLists), "1: 5 | 2: 6 7");
  std::string cut;
  for (int i = 0; i < 20; ++i) cut += "4 1 2 3 4\n";
  EXPECT_THAT(read(cut + "4 1"), HasSubstr("likes:21: the line does not start with its number"));
}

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

TEST_F(ReadLikes, ReadsAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], "a,x\n", 4), 4);
  close(ends[1]);
  EXPECT_EQ(read_path(fmt::format("/dev/fd/{}", ends[0])), "a: x");
  close(ends[0]);
}

TEST_F(ReadLikes, RefusesWhatIsNoFileOfLikes) {
  EXPECT_THAT(read_path(scratch_ / "absent"), HasSubstr("absent: No such file"));
  EXPECT_THAT(read_path(scratch_.folder()), HasSubstr("folder"));
  EXPECT_THAT(read(""), HasSubstr("empty"));
  EXPECT_THAT(read("\n \n"), HasSubstr("empty"));
  EXPECT_THAT(read("user,item\n"), HasSubstr("no likes"));
  EXPECT_THAT(read("a\nb\n"), HasSubstr("no likes"));
  EXPECT_THAT(read("a\0,\0x\0"s), HasSubstr("not text"));
  EXPECT_THAT(read(R"([{"user":1,"item":2}])"), HasSubstr("JSON Lines"));
}

class ReadRatings : public Reading {
 protected:
  std::string read(std::string_view bytes) {
    return or_error([&] {
      const Ratings ratings = read_ratings(scratch_.write("ratings", bytes), notes_);
      return show(ratings.users, ratings.items, ratings.by_user);
    });
  }
};

TEST_F(ReadRatings, TakesAnyScaleInEverySpelling) {
  for (const char* bytes : {
           "user,item,rating\na,x,0\nb,y,-2\na,y,3.5\n",
           "a\tx\t0\t881250949\nb\ty\t-2\t881250950\na\ty\t3.5\t881250951\n",
           "a x 0\nb y -2\na y +3.5\n",
           "a,x,2020-01-02,0\nb,y,2020-01-02,-2\na,y,2020-01-02,3.5\n",
           "count;Stars;movie;user\n7;0,0;x;a\n7;-2;y;b\n7;3,5;y;a\n",
           "user,item,note,date\na,x,0,\nb,y,-2,\na,y,3.5,\n",
       }) {
    EXPECT_EQ(read(bytes), "a: x*0 y*3.5 | b: y*-2") << bytes;
  }
}

TEST_F(ReadRatings, KeepsTheLastOfARepeatedPairWithItsTime) {
  const auto path =
      scratch_.write("ratings", "user,item,rating,time\na,x,5,10\na,y,4,11\nb,x,3,12\na,x,2,13\n");
  const auto [ratings, times] = read_timed_ratings(path, notes_);
  EXPECT_EQ(show(ratings.users, ratings.items, ratings.by_user), "a: x*2 y*4 | b: x*3");
  EXPECT_EQ(times, (Labels{"13", "11", "12"}));
  EXPECT_THAT(noted_, HasSubstr("kept the last rating of 1 repeated pair"));
}

TEST_F(ReadRatings, NeedsAFiniteRatingInEveryRow) {
  for (const char* bytes : {"user,item\na,x\n", "a,x\n", "a,x,1362084991\n"})
    EXPECT_THAT(read(bytes), HasSubstr("no column of ratings")) << bytes;
  for (const char* rating : {"", "nan", "-inf", "1e99", "--1", "good", "\"-1,234\""})
    EXPECT_THAT(read("user,item,rating\na,x,1\nb,y,"s + rating), HasSubstr("ratings:3: "))
        << rating;
  EXPECT_THAT(read("user,item,rating\n"), HasSubstr("no ratings"));
}

TEST_F(ReadRatings, ReadsPairsRowByRow) {
  const Pairs pairs = read_pairs(scratch_.write("pairs", "item,user,rating\nx,b,?\ny,a,\nx,b,0\n"));
  EXPECT_EQ(pairs.users, (Labels{"b", "a", "b"}));
  EXPECT_EQ(pairs.items, (Labels{"x", "y", "x"}));
}

}  // namespace
}  // namespace topick::test
