// Each baseline against its definition, worked out densely in float64.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "models/sgd/biases.hpp"
#include "reference/reference.hpp"
#include "support/generate.hpp"
#include "topick/topick.hpp"

namespace topick::test {
namespace {

using reference::Vector;
using Dense = std::vector<Vector>;

Dense dense(SparseView matrix) {
  Dense rows(matrix.rows(), Vector(matrix.columns));
  for (std::int32_t row = 0; row < matrix.rows(); ++row) {
    for (std::int64_t i = 0; i < matrix.length(row); ++i)
      rows[row][matrix.indices_of(row)[i]] = matrix.values_of(row)[i];
  }
  return rows;
}

double cosine(const Vector& a, const Vector& b) {
  const auto dot = [](const Vector& x, const Vector& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  return dot(a, b) / (std::sqrt(dot(a, a) * dot(b, b)) + 1e-300);
}

/// The positive cosines with the k nearest other rows, and zeros for the rest.
Vector neighbours(const Dense& rows, std::size_t row, std::size_t k) {
  Vector cosines(rows.size());
  for (std::size_t other = 0; other < rows.size(); ++other) {
    if (other != row) cosines[other] = std::max(0.0, cosine(rows[row], rows[other]));
  }
  Vector sorted = cosines;
  std::ranges::sort(sorted, std::greater());
  for (double& value : cosines) value = k < sorted.size() && value <= sorted[k] ? 0 : value;
  return cosines;
}

SparseRows random_pairs(int users, int items, float low, float high) {
  Generator random;
  std::vector<int> lengths(users);
  for (int& length : lengths) length = 3 + random.below(items / 2);
  return random.sparse(lengths, items, low, high);
}

Dataset random_likes(int users, int items) {
  return {.likes = Likes{numbered_labels(users), numbered_labels(items),
                         random_pairs(users, items, 1, 1)}};
}

template <class Exact>
void expect_scores(const Model& model, Exact exact) {
  const Recommender recommender(model);
  std::vector<std::int32_t> users(recommender.users().size());
  std::iota(users.begin(), users.end(), 0);
  const Matrix scores = recommender.scores(users);
  for (const std::int32_t user : users) {
    for (std::int32_t item = 0; item < scores.columns; ++item) {
      ASSERT_NEAR(scores[user][item], exact(user, item), 2e-4)
          << model.kind() << ", user " << user << ", item " << item;
    }
  }
}

Model fit(const std::string& name, const Dataset& data, const Options& options = {}) {
  return train(name, data, options, Device("cpu"));
}

TEST(Baselines, PopularityCountsLikes) {
  const Dataset data = random_likes(20, 15);
  const SparseRows by_item = transposed(data.likes->by_user);
  expect_scores(fit("popularity", data),
                [&](int /*user*/, int item) { return by_item.view().length(item); });
}

TEST(Baselines, NeighboursOfLikesSumTheirSimilarities) {
  const Dataset data = random_likes(20, 15);
  const Dense by_user = dense(data.likes->by_user);
  const Dense by_item = dense(transposed(data.likes->by_user));
  const auto dot = [](const Vector& x, const Vector& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  expect_scores(fit("item-knn", data), [&](int user, int item) {
    return dot(neighbours(by_item, item, 200), by_user[user]);
  });
  expect_scores(fit("user-knn", data), [&](int user, int item) {
    return dot(neighbours(by_user, user, 200), by_item[item]);
  });
}

// Real-valued residuals have no ties, so here the cut at k can be tested too.
TEST(Baselines, NeighboursOfRatingsAverageTheirResiduals) {
  const Dataset data{
      .ratings = Ratings{numbered_labels(20), numbered_labels(15), random_pairs(20, 15, -2, 7)}};
  const Biases biases = fit_biases(data.ratings->by_user, 15, 10, 100);
  const auto baseline = [&](int user, int item) {
    return biases.mean + biases.users[user] + biases.items[item];
  };
  SparseRows residuals = data.ratings->by_user;
  for (int user = 0; user < 20; ++user) {
    for (std::int64_t i = residuals.offsets[user]; i < residuals.offsets[user + 1]; ++i) {
      residuals.values[i] -= baseline(user, residuals.indices[i]);
    }
  }
  const Dense by_user = dense(residuals);
  const Dense by_item = dense(transposed(residuals));
  const auto mean = [](const Vector& weights, const Vector& values) {
    double sum = 0;
    double total = 0.1;
    for (std::size_t i = 0; i < values.size(); ++i) {
      sum += weights[i] * values[i];
      total += values[i] != 0 ? weights[i] : 0;
    }
    return sum / total;
  };
  expect_scores(fit("item-knn", data, {{"neighbours", 4}}), [&](int user, int item) {
    return baseline(user, item) + mean(neighbours(by_item, item, 4), by_user[user]);
  });
  expect_scores(fit("user-knn", data, {{"neighbours", 4}}), [&](int user, int item) {
    return baseline(user, item) + mean(neighbours(by_user, user, 4), by_item[item]);
  });
}

TEST(Baselines, EaseRegressesEachItemOnTheOthers) {
  for (const auto& [users, items] : {std::pair{20, 12}, {12, 20}, {300, 600}}) {
    const Dataset data = random_likes(users, items);
    const Model model = fit("ease", data, {{"lambda", 30}});
    const Dense by_user = dense(data.likes->by_user);
    const SparseRows by_item = transposed(data.likes->by_user);
    const Matrix scores = Recommender(model).scores(std::array{0, users - 1});
    for (const int item : {0, items - 1}) {
      Matrix others(users, items);
      for (int user = 0; user < users; ++user) {
        std::ranges::copy(by_user[user], others[user].begin());
        others[user][item] = 0;
      }
      const Vector weights = reference::ridge_solution(by_item, item, others, {}, 1, 30);
      EXPECT_NEAR(scores[0][item],
                  std::inner_product(weights.begin(), weights.end(), by_user[0].begin(), 0.0),
                  1e-3);
      EXPECT_NEAR(scores[1][item],
                  std::inner_product(weights.begin(), weights.end(), by_user.back().begin(), 0.0),
                  1e-3);
    }
  }
}

TEST(Baselines, EaseRefusesWhatItCannotHold) {
  constexpr int kSize = 25'001;
  Likes likes{numbered_labels(kSize), numbered_labels(kSize), {kSize}};
  for (int user = 0; user < kSize; ++user) {
    likes.by_user.add(user, 1);
    likes.by_user.end_row();
  }
  EXPECT_THROW(fit("ease", {.likes = likes}), InputError);
}

TEST(Baselines, TfidfIsTheCosineWithTheSumOfLikedItems) {
  Dataset data = random_likes(10, 12);
  data.documents = {
      numbered_labels(15), {}, numbered_labels(9), Generator().bags(std::vector<int>(15, 7), 9)};
  Dense vectors = dense(data.documents->bags);
  const SparseRows by_word = transposed(data.documents->bags);
  for (Vector& vector : vectors) {
    for (int word = 0; word < 9; ++word) {
      if (vector[word] > 0)
        vector[word] =
            (1 + std::log(vector[word])) * (std::log(16.0 / (1 + by_word.view().length(word))) + 1);
    }
    const double norm =
        std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
    for (double& weight : vector) weight /= norm;
  }
  const Model model = fit("tfidf", data);
  expect_scores(model, [&](int user, int item) {
    Vector profile(9);
    for (const std::int32_t liked : data.likes->by_user.view().indices_of(user)) {
      std::ranges::transform(profile, vectors[liked], profile.begin(), std::plus());
    }
    return cosine(profile, vectors[item]);
  });

  const Corpus twin{{"twin"}, {}, {}, copy_of(data.documents->bags.view().slice(14, 1))};
  const Matrix scores = Recommender(model, {twin}).scores(std::array{0});
  EXPECT_FLOAT_EQ(scores[0][15], scores[0][14]);
}

}  // namespace
}  // namespace topick::test
