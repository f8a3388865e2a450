// What a device can do. Models compose these operations and never ask where they run; backends
// implement them and never know which model calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "backend/device_matrix.hpp"
#include "backend/gibbs.hpp"
#include "backend/ranking.hpp"
#include "topick/matrix.hpp"
#include "topick/sparse.hpp"

namespace topick {

class SgdSolver;  // in sgd.hpp
struct SgdSetup;

/// The most columns that a DeviceMatrix may have.
inline constexpr std::int32_t kMaxRank = 1024;

/// A sparse matrix on a device, with whatever schedule its backend wants for it.
class DeviceSparse {
 public:
  virtual ~DeviceSparse() = default;
};

/// Weighted ridge regression of each row x on the fixed rows y. It minimises
///   sum over entries of c (1 - x.y)^2 + background * sum over other pairs of (x.y)^2
///     + lambda |x - prior|^2,
/// where an entry's value is its confidence c.
struct Ridge {
  float background;  ///< positive, and at most any confidence
  float lambda;      ///< positive
  int steps;         ///< of conjugate gradients, from the row's present value
  /// If positive, every entry has this confidence, and its value is the target in place of 1.
  float confidence = 0;

  constexpr float confidence_of(float value) const { return confidence > 0 ? confidence : value; }
  constexpr float pull_of(float value) const { return confidence > 0 ? confidence * value : value; }
};

/// Conjugate gradients stop early once the squared residual has shrunk below this.
constexpr float converged_residual(float first) {
  return first < 1e30F ? 1e-12F * first + 1e-30F : 0;  // An overflow must go on to show as NaN.
}

/// The proportions that maximise sum_k (counts_k + smoothing) ln theta_k - pull/2 |theta -
/// target|^2.
struct SimplexFit {
  float smoothing;  ///< positive
  float pull;

  static constexpr int kMostNewtonSteps = 60;
  static constexpr float kTolerance = 1e-5F;  ///< on the sum, which is then scaled to 1
};

/// A function of a sparse entry's value and of the product of its row's and column's vectors.
enum class EntryTerm {
  kLogLikelihood,  ///< value * ln(product)
  kMisfit,         ///< value * (1 - product)^2
  kSquare,         ///< product^2
};

/// A function of two matrices' elements at the same place.
enum class ElementTerm {
  kLog,              ///< ln(a)
  kSquaredDistance,  ///< (a - b)^2
};

/// Calls may return before their work is done, but take effect in order. Every result is a
/// function of the arguments alone: never of threads or scheduling. SGD on a card is the exception.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual void synchronize() = 0;
  /// The most memory that a card has held since the last call; 0 for the CPU, which has none of
  /// its own.
  virtual std::size_t take_peak_bytes() = 0;
  /// How much more a card could hold now; nothing for the CPU.
  virtual std::optional<std::size_t> free_bytes() { return std::nullopt; }

  // Memory. These are the only calls that copy a whole matrix to or from the host.

  virtual DeviceMatrix zeros(std::int64_t rows, std::int32_t columns) = 0;
  virtual DeviceMatrix upload(MatrixView matrix) = 0;
  virtual Matrix download(DeviceRows rows) = 0;
  virtual std::unique_ptr<DeviceSparse> upload(SparseRows matrix) = 0;
  /// These three spare the CPU some copies. What is borrowed must outlive the result.
  virtual Matrix release(DeviceMatrix&& matrix) {
    return download(DeviceMatrix(std::move(matrix)));
  }
  virtual std::unique_ptr<DeviceSparse> borrow(SparseView matrix) {
    return upload(copy_of(matrix));
  }
  virtual std::unique_ptr<DeviceSparse> upload_transposed(SparseView matrix) {
    return upload(transposed(matrix));
  }

  // Gibbs sampling. `bags` must outlive the sampler.

  virtual std::unique_ptr<GibbsSampler> gibbs_sampler(SparseView bags, const GibbsSetup& setup) = 0;

  // Least squares.

  /// Improves each row of `solved`. A `prior` without rows stands for zeros.
  virtual void solve_rows(const DeviceSparse& confidences, DeviceRows fixed, DeviceRows prior,
                          const Ridge& ridge, DeviceRows solved) = 0;

  // Stochastic gradient descent, on users x items.

  virtual std::unique_ptr<SgdSolver> sgd_solver(SparseRows entries, const SgdSetup& setup) = 0;

  // The variational step. Words x topics and documents x topics play symmetric parts in it.

  /// counts_rk = sum over row r's entries (c, n) of n own_rk other_ck / (own_r . other_c).
  /// `counts` may be `own`.
  virtual void expected_counts(const DeviceSparse& entries, DeviceRows own, DeviceRows other,
                               DeviceRows counts) = 0;
  /// Replaces each row of `proportions`, which must lie on the simplex. `target` may be the same.
  virtual void fit_proportions(DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                               DeviceRows proportions) = 0;
  /// Adds `smoothing` and scales each column to sum to 1. `totals`, one row, gets the sums from
  /// before.
  virtual void normalize_columns(DeviceRows matrix, float smoothing, DeviceRows totals) = 0;

  // Reductions, for objectives.

  /// The columns x columns product of the transpose with the matrix.
  virtual Matrix gram(DeviceRows matrix) = 0;
  virtual double sum(EntryTerm term, const DeviceSparse& entries, DeviceRows by_row,
                     DeviceRows by_column) = 0;
  virtual double sum(ElementTerm term, DeviceRows a, DeviceRows b) = 0;

  // Top-k. `items` must outlive the ranker, and may have any number of columns.

  virtual std::unique_ptr<Ranker> ranker(MatrixView items) = 0;
};

}  // namespace topick
