// Likes, ratings and pairs, as tables and as lists.
#include "core/checks.hpp"
#include "fuzz/fuzz.hpp"
#include "topick/error.hpp"
#include "topick/read.hpp"

namespace topick::fuzz {

std::vector<std::string> seeds() {
  return {"user,item,weight\na,x,1\n\"b\",y,2.5\n", "a x y x\nb y\n", "2 0 2\n0\n1 2\n"};
}

void parse(std::string_view bytes) {
  const Likes likes = read_likes({file_of(bytes)});
  require(is_well_formed(likes.by_user), "rows are sorted and in range");
}

}  // namespace topick::fuzz
