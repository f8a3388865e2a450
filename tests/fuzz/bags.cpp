// Bags of words and matrices as text. What follows an @ is the vocabulary.
#include <array>

#include "fuzz/results.hpp"

namespace topick::fuzz {

std::vector<std::string> seeds() {
  const std::string market = "%%MatrixMarket matrix ";
  return {"02 0:3 2:1.0\n0\n2 1:5 1:1\n@tea\ncup\noak\n",
          "01 1:2\n@9\n1\tcup\t2\n0\ttea\t1\n",
          "03\n4\n2\n1 1 3\n3 4 5\n",
          "0" + market + "coordinate real general\n% note\n2 3 2\n1 1 1e1\n2 3 0\n",
          "22 0 1:2\n",
          "3+1 qid:2 1:1 3:2 # note\n-1\n",
          "4a 0:1\n",
          "5" + market + "array integer symmetric\n2 2\n1\n0\n2\n",
          "6" + market + "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n",
          "7" + market + "array real skew-symmetric\n2 2\n-1.5\n"};
}

void parse(std::string_view bytes) {
  using enum DocumentsFormat;
  constexpr std::array kFormats{kDetect,           kLdaC,  kCountedLists, kSvmLight,
                                kSvmLightFromZero, kMatrix};
  const int choice = take_choice(bytes);
  const std::size_t mark = bytes.find('@');
  const LikesFile matrix{.path = file_of(bytes.substr(0, mark)),
                         .format = LikesFormat::kMatrix,
                         .transposed = choice / 8 % 2 == 1};
  if (choice % 8 == 6) return require_valid({.likes = read_likes(matrix)});
  if (choice % 8 == 7) return require_valid({.ratings = read_ratings(matrix)});
  parse_documents({.path = matrix.path,
                   .vocabulary = mark == bytes.npos ? "" : file_of(bytes.substr(mark + 1), "vocab"),
                   .format = kFormats[choice % 8],
                   .transposed = matrix.transposed});
}

}  // namespace topick::fuzz
