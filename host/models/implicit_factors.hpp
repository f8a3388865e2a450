// Weighted matrix factorization of likes (Hu, Koren and Volinsky 2008), which ALS and CTR share:
//   minimise sum_ij c_ij (r_ij - u_i . v_j)^2
//     + lambda_u sum |u_i|^2 + lambda_v sum |v_j - theta_j|^2,
// where r_ij is 1 for a like and 0 otherwise, and c_ij is a or b. ALS has theta = 0.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "models/model_spec.hpp"

namespace topick {

/// What an entry's value is.
enum class Feedback {
  kLikes,     ///< a weight, which sets the confidence
  kResiduals  ///< r_ij itself, on a scale of unit variance
};

class ImplicitFactors {
 public:
  /// The options that the constructor reads, apart from the rank.
  static std::vector<OptionSpec> options();
  /// Throws InputError if they contradict each other.
  static void check(const Options& options);

  /// Starts from `items`, a row for each liked item, and solves the users against them. The
  /// entries must outlive this.
  ImplicitFactors(SparseView entries, Feedback feedback, DeviceMatrix items, Options& options,
                  Backend& backend);

  DeviceRows users() const { return users_; }
  DeviceRows items() const { return items_; }
  float lambda_item() const { return item_ridge_.lambda; }

  void solve_users();
  /// `theta` has a row for each item, or none.
  void solve_items(DeviceRows theta = {});

  /// Minus half of the sum above.
  double objective(DeviceRows theta = {});

  void name_state(TrainerState& state);

  /// The last call. Memory is freed as it goes, so that the copies add nothing to the peak.
  std::pair<Matrix, Matrix> release_users_and_items();

 private:
  double misfit_of_residuals();

  Backend& backend_;
  Feedback feedback_;
  SparseView entries_;
  std::vector<float> confidences_;  ///< the values of `entries_`, if likes have weights
  Ridge user_ridge_, item_ridge_;
  std::unique_ptr<DeviceSparse> by_user_, by_item_;
  DeviceMatrix users_, items_;
};

/// The same solve for users that the model has not seen, run until it converges. In a model of
/// ratings, `likes` are residuals. No user's result depends on the rest of the batch.
Matrix solve_new_users(const Model& model, MatrixView items, SparseView likes, Backend& backend);

}  // namespace topick
