// MALLET's state.
#include <numeric>

#include "core/checks.hpp"
#include "core/tensor_names.hpp"
#include "fuzz/fuzz.hpp"
#include "topick/error.hpp"
#include "topick/import.hpp"
#include "topick/topics.hpp"

namespace topick::fuzz {

std::vector<std::string> seeds() {
  const std::string header = "#doc source pos typeindex type topic\n";
  return {header +
              "#alpha : 0.5 0.5 \n#beta : 0.01\n0 NA 0 0 green 1\n0 NA 1 1 tea 1\n2 NA 0 1 tea 0\n",
          header +
              "#alpha : 2.5E-5 1.0 3 \r\n#beta : 1\r\n1 C:\\My Texts\\a.txt 0 7 well-known 2\r\n"
              "1 C:\\My Texts\\a.txt 1 2 云计算 0\r\n3 b 0 0 1984 1\r\n3 b 1 1 The 1\r\n"};
}

void parse(std::string_view bytes) {
  const Model model = import_mallet_state(file_of(bytes));
  try {
    const Topics topics(model);
    const auto sum = [](std::span<const float> values) {
      return std::reduce(values.begin(), values.end());
    };
    for (const char* name : {tensor::kBags, tensor::kWordTopicCounts, tensor::kDocumentTopicCounts})
      require(sum(model.sparse(name).values) == sum(topics.tokens()),
              "every table has every token");
    check_bags(model.sparse(tensor::kBags), topics.words().size());
  } catch (const InputError& damage) {
    require(false, damage.what());
  }
}

}  // namespace topick::fuzz
