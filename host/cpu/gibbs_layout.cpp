#include "cpu/gibbs_layout.hpp"

#include <numeric>

#include "core/counting_sort.hpp"

namespace topick::cpu {
namespace {

// A word keeps to fewer topics than a document with as many tokens, by about this factor.
constexpr std::int64_t kWordTokensPerDocumentToken = 8;
// More tokens take more rounds, so that a place within a phase always fits 32 bits.
constexpr std::int64_t kMostRoundTokens = std::int64_t{1} << 31;

}  // namespace

template <class Visit>
void GibbsLayout::deal(std::int32_t document, Visit visit) const {
  const std::int64_t frequent = kWordTokensPerDocumentToken * lengths_[kDocuments][document];
  std::int64_t token = first_token_[document];
  auto round = static_cast<std::int32_t>(token % rounds_);
  for_each_token(bags_, document, [&](std::int32_t word) {
    visit(2 * round + (lengths_[kWords][word] < frequent ? kDocuments : kWords), word, token++);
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
  for (PhaseTokens* side : {&by_document, &by_word}) {
    side->topics.resize(side->begin.back());
    side->links.resize(side->begin.back());
  }

  const bool documents_draw = drawing_side(phase) == kDocuments;
  sort.place([&](std::int32_t document, auto take) {
    std::uint32_t place = by_document.begin[document];
    deal(document, [&](std::int32_t its_phase, std::int32_t word, std::int64_t token) {
      if (its_phase != phase) return;
      const std::int64_t word_place = take(word);
      by_document.topics[place] = by_word.topics[word_place] = start[token];
      by_document.links[place] = documents_draw ? word : word_place;
      by_word.links[word_place] = documents_draw ? place : document;
      ++place;
    });
  });
}

std::vector<Topic> GibbsLayout::assignments() const {
  std::vector<Topic> result(first_token_.back());
  parallel_runs(bags_.rows(), 256, [&](std::int32_t first, std::int32_t last) {
    std::vector<const Topic*> next;
    next.reserve(phases());
    for (const PhaseTokens& phase : tokens_[kDocuments]) {
      next.push_back(phase.topics.data() + phase.begin[first]);
    }
    for (std::int32_t document = first; document < last; ++document) {
      deal(document, [&](std::int32_t phase, std::int32_t /*word*/, std::int64_t token) {
        result[token] = *next[phase]++;
      });
    }
  });
  return result;
}

}  // namespace topick::cpu
