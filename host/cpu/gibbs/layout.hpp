// LDA's conditional is symmetric in documents and words. So a token can be drawn from either side:
// its document holds dense counts and scans the word's sparse list of topics, or the other way
// round. Whichever of the two has more tokens draws, since the other should have the shorter list.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/gibbs/sampler_base.hpp"

namespace topick::cpu {

constexpr Side opposite(Side side) { return side == kDocuments ? kWords : kDocuments; }
constexpr Side drawing_side(std::int32_t phase) { return phase % 2 == 0 ? kDocuments : kWords; }

/// One phase's tokens as one side holds them: grouped by owner, a document or a word.
struct PhaseTokens {
  std::vector<std::uint32_t> begin;  ///< for each owner, and last the number of tokens
  std::vector<Topic> topics;         ///< only on the drawing side
  /// On the drawing side, the token's other owner. On the other side, its place on the drawing one.
  std::vector<std::uint32_t> links;
};

class GibbsLayout {
 public:
  GibbsLayout(SparseView bags, const GibbsSetup& setup);

  std::int32_t phases() const { return 2 * rounds_; }
  std::int64_t length(Side side, std::int32_t owner) const { return lengths_[side][owner]; }
  std::vector<PhaseTokens>& tokens(Side side) { return tokens_[side]; }

  /// In corpus order.
  std::vector<Topic> assignments() const;

 private:
  /// Calls `visit(phase, word, token)`, where `token` counts in corpus order.
  template <class Visit>
  void deal(std::int32_t document, Visit visit) const;
  void lay_out(std::int32_t phase, std::span<const Topic> start);

  SparseView bags_;
  std::vector<std::int64_t> first_token_;
  std::int32_t rounds_;
  std::array<std::vector<std::int64_t>, 2> lengths_;
  std::array<std::vector<PhaseTokens>, 2> tokens_;
};

}  // namespace topick::cpu
