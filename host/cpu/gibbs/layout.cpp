#include "cpu/gibbs/layout.hpp"

#include <numeric>

#include "core/counting_sort.hpp"

namespace topick::cpu {
namespace {

// More tokens take more rounds, so that a place within a phase always fits 32 bits.
constexpr std::int64_t kMostRoundTokens = std::int64_t{1} << 31;

}  // namespace

template <class Visit>
void GibbsLayout::deal(std::int32_t document, Visit visit) const {
  const std::int64_t length = lengths_[kDocuments][document];
  std::int64_t token = first_token_[document];
  auto round = static_cast<std::int32_t>(token % rounds_);
  for_each_token(bags_, document, [&](std::int32_t word) {
    visit(2 * round + (lengths_[kWords][word] < length ? kDocuments : kWords), word, token++);
    round = round + 1 == rounds_ ? 0 : round + 1;
  });
}

GibbsLayout::GibbsLayout(SparseView bags, const GibbsSetup& setup)
    : bags_(bags),
      first_token_(token_offsets(bags)),
      rounds_(
          std::max<std::int32_t>(setup.rounds, ceil_div(first_token_.back(), kMostRoundTokens))) {
  lengths_[kWords].resize(bags.columns);
  for (std::int64_t entry = bags.offsets.front(); entry < bags.offsets.back(); ++entry) {
    lengths_[kWords][bags.indices[entry]] += static_cast<std::int64_t>(bags.values[entry]);
  }
  for (std::int32_t document = 0; document < bags.rows(); ++document) {
    lengths_[kDocuments].push_back(first_token_[document + 1] - first_token_[document]);
  }
  for (std::int32_t phase = 0; phase < phases(); ++phase) lay_out(phase, setup.start);
}

void GibbsLayout::lay_out(std::int32_t phase, std::span<const Topic> start) {
  PhaseTokens& by_document = tokens_[kDocuments].emplace_back();
  PhaseTokens& by_word = tokens_[kWords].emplace_back();
  by_document.begin.resize(first_token_.size());
  CountingSort sort(first_token_, bags_.columns, [&](std::int32_t document, auto take) {
    deal(document, [&](std::int32_t its_phase, std::int32_t word, std::int64_t /*token*/) {
      if (its_phase != phase) return;
      take(word);
      ++by_document.begin[document + 1];
    });
  });
  std::partial_sum(by_document.begin.begin(), by_document.begin.end(), by_document.begin.begin());
  by_word.begin.assign(sort.offsets().begin(), sort.offsets().end());
  by_document.links.resize(by_word.begin.back());
  by_word.links.resize(by_word.begin.back());
  const bool documents_draw = drawing_side(phase) == kDocuments;
  std::vector<Topic>& topics = (documents_draw ? by_document : by_word).topics;
  topics.resize(by_word.begin.back());

  sort.place([&](std::int32_t document, auto take) {
    std::uint32_t place = by_document.begin[document];
    deal(document, [&](std::int32_t its_phase, std::int32_t word, std::int64_t token) {
      if (its_phase != phase) return;
      const std::int64_t word_place = take(word);
      topics[documents_draw ? place : word_place] = start[token];
      by_document.links[place] = documents_draw ? word : word_place;
      by_word.links[word_place] = documents_draw ? place : document;
      ++place;
    });
  });
}

std::vector<Topic> GibbsLayout::assignments() const {
  std::vector<Topic> result(first_token_.back());
  parallel_runs(bags_.rows(), 256, [&](std::int32_t first, std::int32_t last) {
    std::vector<std::uint32_t> next;
    next.reserve(phases());
    for (const PhaseTokens& phase : tokens_[kDocuments]) next.push_back(phase.begin[first]);
    for (std::int32_t document = first; document < last; ++document) {
      deal(document, [&](std::int32_t phase, std::int32_t /*word*/, std::int64_t token) {
        const PhaseTokens& own = tokens_[kDocuments][phase];
        const std::uint32_t place = next[phase]++;
        result[token] = drawing_side(phase) == kDocuments
                            ? own.topics[place]
                            : tokens_[kWords][phase].topics[own.links[place]];
      });
    }
  });
  return result;
}

}  // namespace topick::cpu
