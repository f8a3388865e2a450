// Likes, ratings and pairs, as tables and as lists, in several encodings.
#include <array>
#include <set>

#include "fuzz/results.hpp"

namespace topick::fuzz {

std::vector<std::string> seeds() {
  using namespace std::string_literals;
  return {
      "0Likes\nuser,item,weight,note\na,x,1,\n\"b\",y,2.5,\"one\ntwo\"\na,x,0,\nc,z,3,more\n",
      "0a x y x\nb y\n",
      "02 0 2\n0\n1 2\n",
      "0\xFF\xFE"
      "a\0,\0x\0"s,
      "1user;item;rating;time\r\na;x;3,5;881250949\r\nb;y;-1;881250950\r\na;x;1 000;881250951\r\n",
      "11::10::4::881250949\n1::11::3.5::881250950\n",
      "1a\t\"x\"\t1\nb\t\"y\t2\n",
      "1{\"user\":1,\"item\":\"x\\u00e9\",\"rating\":2.5,\"tags\":[null,{\"a\":true}]}\n"};
}

void parse(std::string_view bytes) {
  constexpr std::array kEncodings{"", "latin1", "gb18030", "utf-16le"};
  const int choice = take_choice(bytes);
  LikesFile file{.path = file_of(bytes),
                 .format = static_cast<LikesFormat>(choice / 2 % 4),
                 .encoding = kEncodings[choice / 8 % 4],
                 .transposed = choice / 32 % 2 == 1};
  if (choice >= 128) file.columns = {"2", "user", "3"};
  if (choice % 2 == 0) return require_valid({.likes = read_timed_likes(file).data});

  const auto [ratings, times] = read_timed_ratings(file);
  require_valid({.ratings = ratings});
  require(times.empty() || times.size() == ratings.by_user.indices.size(), "a time for each");
  // Pairs are read in one pass, and ratings in blocks.
  const Pairs pairs = read_pairs(file);
  std::set<std::pair<std::string_view, std::string_view>> distinct;
  for (std::int32_t i = 0; i < pairs.users.size(); ++i)
    distinct.emplace(pairs.users[i], pairs.items[i]);
  require(distinct.size() == ratings.by_user.indices.size(), "a rating for each distinct pair");
}

}  // namespace topick::fuzz
