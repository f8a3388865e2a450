#include "cuda_backend.hpp"

#include "factor/least_squares.hpp"
#include "factor/sgd.hpp"
#include "factor/sums.hpp"
#include "factor/variational.hpp"
#include "ranking/top_k.hpp"
#include "topic/gibbs_sampler.hpp"

namespace topick::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  CudaBackend(std::unique_ptr<Runtime> runtime, const Shapes& shapes)
      : context_(std::move(runtime), shapes), least_squares_(context_), scratch_(context_) {}

  std::string name() const override { return context_.card().name; }
  void synchronize() override { context_.runtime().synchronize(); }
  std::size_t take_peak_bytes() override { return context_.take_peak_bytes(); }
  std::optional<std::size_t> free_bytes() override { return context_.runtime().free_bytes(); }

  DeviceMatrix zeros(std::int64_t rows, std::int32_t columns) override {
    return cuda::zeros(context_, rows, columns);
  }

  DeviceMatrix upload(MatrixView matrix) override {
    DeviceMatrix copy = zeros(matrix.rows, static_cast<std::int32_t>(matrix.columns));
    cuda::upload(context_, matrix, copy);
    return copy;
  }

  Matrix download(DeviceRows rows) override { return cuda::download(context_, rows); }

  std::unique_ptr<DeviceSparse> upload(SparseRows matrix) override { return borrow(matrix); }

  std::unique_ptr<DeviceSparse> borrow(SparseView matrix) override {
    return std::make_unique<CardSparse>(context_, matrix);
  }

  std::unique_ptr<DeviceSparse> upload_transposed(SparseView matrix) override {
    if (matrix.entries() > CardSparse::kMostTransposed) return Backend::upload_transposed(matrix);
    return CardSparse::transposed(context_, matrix);
  }

  std::unique_ptr<GibbsSampler> gibbs_sampler(SparseView bags, const GibbsSetup& setup) override {
    return make_gibbs_sampler(context_, bags, setup);
  }

  void solve_rows(const DeviceSparse& confidences, DeviceRows fixed, DeviceRows prior,
                  const Ridge& ridge, DeviceRows solved) override {
    least_squares_.solve(CardSparse::of(confidences), fixed, prior, ridge, solved);
  }

  std::unique_ptr<SgdSolver> sgd_solver(SparseRows entries, const SgdSetup& setup) override {
    return make_sgd_solver(context_, entries, setup);
  }

  void expected_counts(const DeviceSparse& entries, DeviceRows own, DeviceRows other,
                       DeviceRows counts) override {
    cuda::expected_counts(context_, CardSparse::of(entries), own, other, counts, scratch_);
  }

  void fit_proportions(DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                       DeviceRows proportions) override {
    cuda::fit_proportions(context_, counts, target, fit, proportions);
  }

  void normalize_columns(DeviceRows matrix, float smoothing, DeviceRows totals) override {
    cuda::normalize_columns(context_, matrix, smoothing, totals, scratch_);
  }

  Matrix gram(DeviceRows matrix) override {
    const DeviceRows product{scratch_.reserve(std::int64_t{matrix.columns} * matrix.columns),
                             matrix.columns, matrix.columns, matrix.columns};
    context_.runtime().multiply(transpose(matrix), {matrix}, 1, Precision::kFloat, product);
    return download(product);
  }

  double sum(EntryTerm term, const DeviceSparse& entries, DeviceRows by_row,
             DeviceRows by_column) override {
    return cuda::sum(context_, term, CardSparse::of(entries), by_row, by_column, scratch_);
  }

  double sum(ElementTerm term, DeviceRows a, DeviceRows b) override {
    return cuda::sum(context_, term, a, b, scratch_);
  }

  std::unique_ptr<Ranker> ranker(MatrixView items) override { return make_ranker(context_, items); }

 private:
  Context context_;
  LeastSquares least_squares_;
  Workspace<float> scratch_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::unique_ptr<Runtime> runtime, const Shapes& shapes) {
  return std::make_unique<CudaBackend>(std::move(runtime), shapes);
}

}  // namespace topick::cuda
