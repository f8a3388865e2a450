// The flags of the authors' program, github.com/blei-lab/ctr.
#pragma once

#include <vector>

#include "topick/train.hpp"

namespace topick {

inline std::vector<Alias> ctr_aliases() {
  using enum Alias::Kind;
  constexpr auto kOwnLda = "ctr trains the LDA that it starts from; see --lda-iterations";
  return {
      {"--user", kSame, "--likes"},
      {"--mult", kSame, "--docs"},
      {"--a", kSame, "--confidence"},
      {"--b", kSame, "--background"},
      {"--lambda_u", kSame, "--lambda-user"},
      {"--lambda_v", kSame, "--lambda-item"},
      {"--num_factors", kSame, "--topics"},
      {"--max_iter", kSame, "--iterations"},
      {"--random_seed", kSame, "--seed"},
      {"--alpha_smooth", kSame, "--smoothing"},
      {"--item", kIgnored, "--user holds the same pairs"},
      {"--theta_opt", kIgnored, "proportions are fitted unless --fixed-topics is given"},
      {"--save_lag", kIgnored, "checkpoints go by the clock; see --checkpoint-every"},
      {"--directory", kRefused,
       "a model is one file, named by -o; topick export writes its matrices"},
      {"--theta_init", kRefused, kOwnLda},
      {"--beta_init", kRefused, kOwnLda},
      {"--learning_rate", kRefused, "every sweep solves all users and items, with no step size"},
      {"--lda_regression", kRefused, "the nearest is --fixed-topics with a large --lambda_v"}};
}

}  // namespace topick
