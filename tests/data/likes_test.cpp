#include <omp.h>

#include "data/reading.hpp"

namespace topick::test {
namespace {

using ::testing::HasSubstr;
using namespace std::string_literals;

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
           "customer_id,product_name\na,x\nb,y\na,y\n",
           "Name,Movie,Rating\na,x,1\nb,y,1\na,y,1\n",
           "user item\na x\nb y\na y\n",
           "sep=;\na;x\nb;y\na;y\n",
           "user|item\na|x\nb|y\na|y\n",
           "\"a\",\"x\"\r\n\"b\",\"y\"\r\n\"a\",\"y\"\r\n",
           "user,item\na,x\n\xEF\xBB\xBFuser,item\nb,y\na,y\n",
           "a x y x\nb  y\nc\n",
           "a\tx\ty\tx\nb\ty\n",
           R"({"user":"a","item":"x"}
              {"item":"y","user":"b"}
              {"user":"a","item":"y","tags":[1,{"item":2}],"year":NaN})",
       }) {
    EXPECT_EQ(read(bytes), "a: x y | b: y") << bytes;
  }
}

TEST_F(ReadLikes, KeepsIdsAsTyped) {
  EXPECT_EQ(read("\"ан,на\",x\n007,x\n7,x\n9007199254740993,x\n"),
            "ан,на: x | 007: x | 7: x | 9007199254740993: x");
  EXPECT_EQ(read(R"({"user":9007199254740993,"item":1.50})"), "9007199254740993: 1.50");
  EXPECT_EQ(read("auth0|1,ns::x\nauth0|2,0\nauth0|2,00\n"), "auth0|1: ns::x | auth0|2: 0 00");
  EXPECT_EQ(read("alice,book\nbob,film\n"), "alice: book | bob: film");
}

TEST_F(ReadLikes, SeesAHeaderOfUnknownNamesAboveNumbers) {
  EXPECT_EQ(read("who,what,much\n1,2,3\n4,5,6\n"), "1: 2*3 | 4: 5*6");
}

TEST_F(ReadLikes, AsksWhenSeveralColumnsMayHoldTheIds) {
  EXPECT_THAT(read("review_id,user_id,business_id\nr1,a,x\n"), HasSubstr("called item; choose"));
  EXPECT_THAT(read("id,movie_id,critic\n1,x,a\n"), HasSubstr("called user; choose"));
  EXPECT_EQ(read("user_id,anime_id,note\na,x,fine\n"), "a: x");
  EXPECT_EQ(read("anime_id,user_id,rating\nx,a,2\n"), "a: x*2");
}

TEST_F(ReadLikes, RefusesOtherShapesThatWouldPassForPairs) {
  EXPECT_THAT(read("userId,m1,m2,m3\na,5,,3.5\nb,1,2,\n"), HasSubstr("a column for each item"));
  EXPECT_EQ(read("user,anime,day,hour\na,5,1,3\na,1,2,4\n"), "a: 5 1");
  EXPECT_THAT(read("user,items\na,\"x,y\"\nb,z\n"), HasSubstr("a list of items in a row"));
  EXPECT_EQ(read("user,items\na,x\n"), "a: x");
  EXPECT_THAT(read("2 0:3 4:1\n0\n1 2:5\n"), HasSubstr("bags of words"));
  EXPECT_EQ(read("1 2:5\n", LikesFormat::kCountedLists), "0: 2:5");
}

TEST_F(ReadLikes, AddsWeightsAndSkipsZeros) {
  EXPECT_EQ(read("plays;user;item\n2;a;x\n0;b;z\n1,5;a;x\n1e1;a;y\n"), "a: x*3.5 y*10");
  EXPECT_THAT(noted_, HasSubstr("skipped 1 row of weight 0"));
  EXPECT_THAT(noted_, HasSubstr("merged 1 repeated pair"));
  EXPECT_EQ(read("a;x;13\u00A0883\na;y;1 169,5\n"), "a: x*13883 y*1169.5");
}

TEST_F(ReadLikes, NamesTheLineOfABadRow) {
  for (const char* row : {"b,y,-1", "b,y,nan", "b,y,inf", "b,y,1e99", "b,y,many", "b,y,", "b,y",
                          ",y,1", "b,y,1,2", "b,y,\"1,234\"", "b,\"y,1", "b,\xFF,1", "b,y,1\xD0"}) {
    EXPECT_THAT(read("user,item,weight\na,x,1\n"s + row), HasSubstr("likes:3: ")) << row;
  }
  EXPECT_THAT(read(R"({"user":1,"item":[2,3]})"), HasSubstr("likes:1: 'item' holds a list"));
  EXPECT_THAT(read("{\"user\":1,\"item\":2}\n{\"user\":"), HasSubstr("likes:2: "));
  EXPECT_THAT(read("{\"user\":1,\"item\":2} {}"), HasSubstr("likes:1: "));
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

TEST_F(ReadLikes, AsksWhenListsMayBeUci) {
  const char* docword = "2\n3\n2\n1 3 4\n2 1 1\n";
  EXPECT_THAT(read(docword), HasSubstr("--likes-format uci"));
  EXPECT_EQ(read(docword, LikesFormat::kMatrix), "0: 2*4 | 1: 0");
}

TEST_F(ReadLikes, ReadsLinesThatStartWithTheirLength) {
  EXPECT_EQ(read("2 0 2\n0\n1 2"), "0: 0 2 | 2: 2");
  EXPECT_EQ(read("1 5\n1 6\n", LikesFormat::kLists), "0: 5 | 1: 6");
  EXPECT_EQ(read("1 5\n2 6 7\n", LikesFormat::kLists), "1: 5 | 2: 6 7");
  std::string cut;
  for (int i = 0; i < 20; ++i) cut += "4 1 2 3 4\n";
  EXPECT_THAT(read(cut + "4 1"), HasSubstr("likes:21: the line does not start with its number"));
}

TEST_F(ReadLikes, TellsTriplesByARepeatedUserOrAFraction) {
  EXPECT_EQ(read("7 2 1\n7 5 1\n"), "7: 2 5");
  EXPECT_EQ(read("7 2 4.0\n8 5 3.5\n"), "7: 2*4 | 8: 5*3.5");
  EXPECT_EQ(read("2 0 1\n2 1 5\n"), "0: 0 1 | 1: 1 5");
  EXPECT_THAT(read("7 2 -1.0\n"), HasSubstr("--ratings"));
  EXPECT_THAT(read("2 0 1\n7 1\n", LikesFormat::kCountedLists), HasSubstr("likes:2: "));
}

TEST_F(ReadLikes, TakesTheColumnsAndTheSideAskedFor) {
  const char* table = "Выгрузка\nтовар;штук;клиент\nx;2;a\ny;3;a\n";
  EXPECT_EQ(read(table, {.columns = {"клиент", "товар", "2"}}), "a: x*2 y*3");
  EXPECT_EQ(read(table, {.columns = {"клиент", "товар"}}), "a: x y");
  EXPECT_THAT(read(table, {.columns = {"клиент", "товар", "цена"}}), HasSubstr("no column"));
  EXPECT_THAT(read("a,x\n", {.columns = {"1", "1"}}), HasSubstr("twice"));
  EXPECT_EQ(read("1 0\n0\n2 0 1\n", {.transposed = true}), "0: 0 2 | 1: 2");
}

TEST_F(ReadLikes, GivesOneResultWhereverBlocksEndAndOnAnyThreads) {
  // The quoted text looks like rows, so a block that starts within it parses without an error.
  std::string plain = "user,item,weight\n", reviews = "user,item,weight,review\n";
  for (int i = 0; i < 3000; ++i) {
    const std::string row = fmt::format("u{},{},{}", i * i % 97, i * 7 % 501, 1 + i % 3);
    plain += row + '\n';
    reviews += row + (i % 4 == 0 ? ",\"so\nq,q,1,q\nr,r,1,r\"\n" : ",fine\n");
  }
  const std::string expected = read(plain);
  ASSERT_THAT(expected, testing::StartsWith("u0: 0 119*3 "));
  const int usual = omp_get_max_threads();
  for (const int threads : {1, 3}) {
    omp_set_num_threads(threads);
    EXPECT_EQ(read(reviews), expected);
    EXPECT_THAT(read(fmt::format("{0}a,x,-1,\n{0}a,x\n", reviews)), HasSubstr("likes:4502: "));
  }
  omp_set_num_threads(usual);
}

TEST_F(ReadLikes, RefusesWhatIsNoFileOfLikes) {
  EXPECT_THAT(read_file({scratch_ / "absent"}), HasSubstr("absent: No such file"));
  EXPECT_THAT(read_file({scratch_.folder()}), HasSubstr("folder"));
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
           "a::x::0::881250949\nb::y::-2::881250950\na::y::3.5::881250951\n",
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
  EXPECT_THAT(read("Ratings\na,x,1\nb,y,2\n"), HasSubstr("ratings:1: this line lacks"));
  EXPECT_THAT(read("user,item,rating\n"), HasSubstr("no ratings"));
}

TEST_F(ReadRatings, ReadsPairsRowByRow) {
  const Pairs pairs = read_pairs(scratch_.write("pairs", "item,user,rating\nx,b,?\ny,a,\nx,b,0\n"));
  EXPECT_EQ(pairs.users, (Labels{"b", "a", "b"}));
  EXPECT_EQ(pairs.items, (Labels{"x", "y", "x"}));
}

}  // namespace
}  // namespace topick::test
