#include "cpu/backend.hpp"

#include <fmt/format.h>

#include <numeric>

#include "backend/terms.hpp"
#include "core/parallel.hpp"
#include "cpu/dense.hpp"
#include "cpu/gibbs/sampler.hpp"
#include "cpu/least_squares.hpp"
#include "cpu/ranker.hpp"
#include "cpu/row_kernels.hpp"
#include "cpu/sgd_solver.hpp"

namespace topick::cpu {
namespace {

constexpr std::int64_t kRunRows = 512;
constexpr std::int64_t kRunEntries = 1 << 13;

struct HostSparse : DeviceSparse {
  explicit HostSparse(SparseRows rows)
      : matrix(std::move(rows)),
        bounds(cut_by_cost(matrix.rows(), kRunEntries,
                           [&](std::int32_t row) { return matrix.view().length(row) + 4; })) {}

  static const HostSparse& of(const DeviceSparse& base) {
    return dynamic_cast<const HostSparse&>(base);
  }

  std::int64_t runs() const { return std::ssize(bounds) - 1; }

  /// Calls `work(run, first row, its entries)` for runs of similar cost.
  template <class Work>
  void for_each_run(Work work) const {
    parallel_for(runs(), [&](std::int64_t run) {
      work(run, bounds[run], matrix.view().slice(bounds[run], bounds[run + 1] - bounds[run]));
    });
  }

  SparseRows matrix;
  std::vector<std::int32_t> bounds;
};

double sum_in_order(const std::vector<double>& parts) {
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

class CpuBackend final : public Backend {
 public:
  CpuBackend() { use_serial_blas(); }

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
    DeviceMatrix copy = zeros(matrix.rows, static_cast<std::int32_t>(matrix.columns));
    for (std::int64_t row = 0; row < matrix.rows; ++row) std::ranges::copy(matrix[row], copy[row]);
    return copy;
  }

  Matrix download(DeviceRows rows) override {
    Matrix copy(rows.rows, rows.columns);
    for (std::int64_t row = 0; row < rows.rows; ++row) {
      std::copy_n(rows[row], rows.columns, copy[row].begin());
    }
    return copy;
  }

  std::unique_ptr<DeviceSparse> upload(SparseRows matrix) override {
    return std::make_unique<HostSparse>(std::move(matrix));
  }

  std::unique_ptr<GibbsSampler> gibbs_sampler(SparseView bags, const GibbsSetup& setup) override {
    return make_gibbs_sampler(bags, setup);
  }

  void solve_rows(const DeviceSparse& confidences, DeviceRows fixed, DeviceRows prior,
                  const Ridge& ridge, DeviceRows solved) override {
    cpu::solve_rows(HostSparse::of(confidences).matrix, fixed, prior, ridge, solved);
  }

  std::unique_ptr<SgdSolver> sgd_solver(SparseRows entries, const SgdSetup& setup) override {
    return make_sgd_solver(std::move(entries), setup);
  }

  void expected_counts(const DeviceSparse& entries, DeviceRows own, DeviceRows other,
                       DeviceRows counts) override {
    HostSparse::of(entries).for_each_run([&](std::int64_t, std::int32_t first, SparseView run) {
      cpu::expected_counts(run, own.slice(first, run.rows()), other,
                           counts.slice(first, run.rows()));
    });
  }

  void fit_proportions(DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                       DeviceRows proportions) override {
    parallel_runs(counts.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
      cpu::fit_proportions(counts.slice(first, last - first), target.slice(first, last - first),
                           fit, proportions.slice(first, last - first));
    });
  }

  void normalize_columns(DeviceRows matrix, float smoothing, DeviceRows totals) override {
    Matrix parts(ceil_div(matrix.rows, kRunRows), matrix.columns);
    parallel_runs(matrix.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
      const std::span<float> part = parts[first / kRunRows];
      for (std::int64_t row = first; row < last; ++row) {
        for (std::int32_t k = 0; k < matrix.columns; ++k) part[k] += matrix[row][k];
      }
    });
    std::vector<float> scale(matrix.columns);
    for (std::int32_t k = 0; k < matrix.columns; ++k) {
      double total = 0;
      for (std::int64_t run = 0; run < parts.rows; ++run) total += parts[run][k];
      totals[0][k] = total;
      scale[k] = 1 / (total + static_cast<double>(smoothing) * matrix.rows);
    }
    parallel_runs(matrix.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t row = first; row < last; ++row) {
        for (std::int32_t k = 0; k < matrix.columns; ++k) {
          matrix[row][k] = (matrix[row][k] + smoothing) * scale[k];
        }
      }
    });
  }

  Matrix gram(DeviceRows matrix) override { return cpu::gram(matrix); }

  double sum(EntryTerm term, const DeviceSparse& entries, DeviceRows by_row,
             DeviceRows by_column) override {
    std::vector<double> parts(HostSparse::of(entries).runs());
    HostSparse::of(entries).for_each_run([&](std::int64_t i, std::int32_t first, SparseView run) {
      parts[i] = sum_entries(term, run, by_row.slice(first, run.rows()), by_column);
    });
    return sum_in_order(parts);
  }

  double sum(ElementTerm term, DeviceRows a, DeviceRows b) override {
    std::vector<double> parts(ceil_div(a.rows, kRunRows));
    parallel_runs(a.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
      double part = 0;
      for (std::int64_t row = first; row < last; ++row) {
        for (std::int32_t k = 0; k < a.columns; ++k) part += evaluate(term, a[row][k], b[row][k]);
      }
      parts[first / kRunRows] = part;
    });
    return sum_in_order(parts);
  }

  std::unique_ptr<Ranker> ranker(MatrixView items) override { return make_ranker(items); }
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace topick::cpu
