// The model file, with its header's length and its checksum mended, and then every kind of query.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>

#include "core/files.hpp"
#include "core/parallel.hpp"
#include "fuzz/fuzz.hpp"
#include "topick/evaluate.hpp"
#include "topick/explain.hpp"
#include "topick/explore.hpp"
#include "topick/predict.hpp"
#include "topick/topick.hpp"

namespace topick::fuzz {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);

std::string bytes_of(std::uint64_t word) {
  const auto bytes = std::bit_cast<std::array<char, kWord>>(word);
  return {bytes.begin(), bytes.end()};
}

std::string mended(std::string_view bytes) {
  const std::size_t braces = bytes.find("]}}", kWord);
  const std::size_t data = braces == bytes.npos ? braces : bytes.find_first_not_of(' ', braces + 3);
  if (data == bytes.npos || data + kWord > bytes.size()) return std::string(bytes);
  std::string header(bytes.substr(kWord, braces + 3 - kWord));
  header.resize(round_up(std::ssize(header), kWord), ' ');
  std::string file = bytes_of(header.size()) + header;
  file += bytes.substr(data, bytes.size() - kWord - data);
  return file + bytes_of(XXH3_64bits(file.data(), file.size()));
}

/// A model with a true checksum may still hold nonsense, which a query may refuse.
template <class Query>
void attempt(Query query) {
  try {
    query();
  } catch (const Error&) {
    return;
  }
}

SparseRows first_and_last(std::int32_t columns) {
  SparseRows row{columns};
  if (columns > 0) row.add(0, 1);
  if (columns > 1) row.add(columns - 1, 3);
  row.end_row();
  return row;
}

void ask_topics(const Model& model) {
  const Topics topics(model);
  for (const auto& words : topics.top_words(3))
    Names{topics.words(), topics.word_titles()}.join(words, " ");
  for (const auto& documents : topics.top_documents(2))
    Names{topics.documents(), topics.document_titles()}.join(documents, " ");
  topics.word_probabilities(0, topics.count());
  topics.document_proportions(0, topics.documents().size());
  attempt([&] { evaluate(model, {}); });
  const Corpus document{.ids = {"new"}, .bags = first_and_last(topics.words().size())};
  require(infer(model, document.bags).columns == topics.count(), "a proportion for each topic");
  evaluate(model, {{document}});
}

void ask_for_lists(const Model& model, const Catalogue& catalogue) {
  const Recommender recommender(model, catalogue);
  const Recommendations list = recommender.for_users(std::array{0}, 4)[0];
  const std::span<const std::int32_t> liked = Scorer(model).likes.indices_of(0);
  require(std::ranges::is_sorted(list, std::greater(), &Recommendation::score), "best first");
  for (const auto [item, score] : list) {
    require(item >= 0 && item < recommender.items().size() && std::isfinite(score), "a true item");
    require(!std::ranges::binary_search(liked, item), "nothing that the user has");
  }
  recommender.for_likes(first_and_last(recommender.items().size()), 2);
}

void ask_for_new_items(const Model& model) {
  const SparseRows bag = first_and_last(vocabulary_of(model).size());
  ask_for_lists(model, {Corpus{.ids = {"new"}, .bags = bag}, Labels{"new", "007", "i5"}});
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> files;
  using Folder = std::filesystem::directory_iterator;
  for (const auto& path : std::set<std::filesystem::path>(Folder(TOPICK_FORMAT1), Folder())) {
    if (path.extension() != ".topick") continue;
    const MappedFile file(path);
    files.emplace_back(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  }
  return files;
}

void parse(std::string_view bytes) {
  set_threads(1);
  const Model model = Model::load(file_of(mended(bytes)));
  attempt([&] { ask_topics(model); });
  attempt([&] { ask_for_lists(model, {}); });
  attempt([&] { ask_for_new_items(model); });
  attempt([&] { predict(model, Labels{"u0", "nobody"}, Labels{"7", "007"}); });
  attempt([&] { evaluate(model, {{.likes = Likes{{"u0"}, {"7", "i14"}, first_and_last(2)}}}); });
  attempt([&] { explain(model, {.user = "u1"}); });
  attempt([&] { explain(model, {.liked = {"7"}, .item = "i3"}); });
  for (const Subject subject :
       {Subject::kItems, Subject::kUsers, Subject::kDocuments, Subject::kWords}) {
    attempt([&] {
      const Space space(model, subject);
      space.similar(std::array{0}, 3);
      space.cluster({2});
    });
  }
}

}  // namespace topick::fuzz
