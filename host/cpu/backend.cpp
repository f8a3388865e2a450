#include "cpu/backend.hpp"

#include <fmt/format.h>

#include "core/ones.hpp"
#include "core/pages.hpp"
#include "cpu/dense.hpp"
#include "cpu/gibbs/sampler.hpp"
#include "cpu/least_squares.hpp"
#include "cpu/ranker.hpp"
#include "cpu/sgd_solver.hpp"
#include "cpu/variational.hpp"

namespace topick::cpu {
namespace {

constexpr std::int64_t kRunRows = 2048;

struct HostSparse : DeviceSparse {
  explicit HostSparse(SparseRows rows) : owned(std::move(rows)), groups(owned) {}
  explicit HostSparse(SparseView borrowed) : groups(borrowed) {}

  SparseRows owned;
  RowGroups groups;
};

/// Plain likes need no values, and then take half the memory.
SparseView without_ones(SparseView matrix) {
  if (is_all_ones(matrix)) matrix.values = {};
  return matrix;
}

const RowGroups& groups_of(const DeviceSparse& sparse) {
  return dynamic_cast<const HostSparse&>(sparse).groups;
}

class CpuBackend final : public Backend {
 public:
  std::string name() const override {
    const int threads = omp_get_max_threads();
    return fmt::format("cpu ({} thread{})", threads, threads == 1 ? "" : "s");
  }
  void synchronize() override {}
  std::size_t take_peak_bytes() override { return 0; }

  DeviceMatrix zeros(std::int64_t rows, std::int32_t columns) override {
    return cpu::zeros(rows, columns);
  }

  DeviceMatrix upload(MatrixView matrix) override {
    DeviceMatrix copy = uninitialized(matrix.rows, static_cast<std::int32_t>(matrix.columns));
    parallel_runs(matrix.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t row = first; row < last; ++row)
        std::fill(std::ranges::copy(matrix[row], copy[row]).out, copy[row + 1], 0);
    });
    return copy;
  }

  Matrix download(DeviceRows rows) override {
    Matrix copy = large_matrix(rows.rows, rows.columns);
    parallel_runs(rows.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t row = first; row < last; ++row)
        std::copy_n(rows[row], rows.columns, copy[row].begin());
    });
    return copy;
  }

  Matrix release(DeviceMatrix&& matrix) override { return cpu::release(std::move(matrix)); }

  std::unique_ptr<DeviceSparse> upload(SparseRows matrix) override {
    return std::make_unique<HostSparse>(std::move(matrix));
  }

  std::unique_ptr<DeviceSparse> borrow(SparseView matrix) override {
    return std::make_unique<HostSparse>(without_ones(matrix));
  }

  std::unique_ptr<DeviceSparse> upload_transposed(SparseView matrix) override {
    return upload(transposed(without_ones(matrix)));
  }

  std::unique_ptr<GibbsSampler> gibbs_sampler(SparseView bags, const GibbsSetup& setup) override {
    return make_gibbs_sampler(bags, setup);
  }

  void solve_rows(const DeviceSparse& confidences, DeviceRows fixed, DeviceRows prior,
                  const Ridge& ridge, DeviceRows solved) override {
    cpu::solve_rows(groups_of(confidences), fixed, prior, ridge, solved);
  }

  std::unique_ptr<SgdSolver> sgd_solver(SparseRows entries, const SgdSetup& setup) override {
    return make_sgd_solver(std::move(entries), setup);
  }

  void expected_counts(const DeviceSparse& entries, DeviceRows own, DeviceRows other,
                       DeviceRows counts) override {
    cpu::expected_counts(groups_of(entries), own, other, counts);
  }

  void fit_proportions(DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                       DeviceRows proportions) override {
    cpu::fit_proportions(counts, target, fit, proportions);
  }

  void normalize_columns(DeviceRows matrix, float smoothing, DeviceRows totals) override {
    cpu::normalize_columns(matrix, smoothing, totals);
  }

  Matrix gram(DeviceRows matrix) override { return cpu::gram(matrix); }

  double sum(EntryTerm term, const DeviceSparse& entries, DeviceRows by_row,
             DeviceRows by_column) override {
    return cpu::sum(term, groups_of(entries), by_row, by_column);
  }

  double sum(ElementTerm term, DeviceRows a, DeviceRows b) override { return cpu::sum(term, a, b); }

  std::unique_ptr<Ranker> ranker(MatrixView items) override { return make_ranker(items); }
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace topick::cpu
