#include "sem/gaps.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "sem/curvature.h"
#include "sem/factor.h"
#include "sem/product.h"
#include "sem/regression.h"
#include "sem/wrapped_likelihood.h"

namespace heritwin::sem {
namespace {

// A filled cell with more precision than this would swamp the sums from which it is taken again.
constexpr double kMostPrecision = 1e3;
// Enough to make the matrix product efficient.
constexpr Index kWaitingGaps = 256;
// Fewer blocks take no time either way.
constexpr std::size_t kFewestBlocks = 24;

std::vector<int> missing_cells(const Block& block, const int traits) {
  std::vector<int> missing;
  auto seen = block.cells.begin();
  for (int cell = 0; cell < block.members * traits; ++cell) {
    const bool is_seen = seen != block.cells.end() && seen->member * traits + seen->trait == cell;
    if (!is_seen) missing.push_back(cell);
    if (is_seen) ++seen;
  }
  return missing;
}

std::vector<int> used_covariates(const Sample& sample, const Block& block) {
  std::vector<bool> is_used(sample.x.cols());
  for (const int family : block.families) {
    for (Index member = 0; member < block.members; ++member) {
      for (const auto& entry : sample.x.row(sample.first_row(family) + member)) {
        is_used[entry.column] = true;
      }
    }
  }
  std::vector<int> used;
  for (int j = 0; j < sample.x.cols(); ++j) {
    if (is_used[j]) used.push_back(j);
  }
  return used;
}

void copy_values(const Sample& filled, const Block& block, const std::vector<int>& families,
                 Gaps::Group& group) {
  const Observations& data = filled.data;
  group.covariates = used_covariates(filled, block);
  group.x.resize(block.members * static_cast<Index>(group.covariates.size()),
                 static_cast<Index>(families.size()));
  group.y.resize(block.size(), group.x.cols());
  double* x = group.x.data();
  double* y = group.y.data();
  for (const int family : families) {
    const double root = std::sqrt(filled.design.families.weight[family]);
    for (Index member = 0; member < block.members; ++member) {
      const Index person = filled.first_row(family) + member;
      for (const int j : group.covariates) *x++ = root * data.x(person, j);
      for (Index trait = 0; trait < data.y.cols(); ++trait) *y++ = root * data.y(person, trait);
    }
  }
}

// By rough counts of the operations in one gradient.
bool are_gaps_quicker(const Sample& sample) {
  const auto traits = static_cast<double>(sample.data.y.cols());
  const auto columns = static_cast<double>(sample.x.cols());
  const double entries =
      static_cast<double>(sample.x.size()) / static_cast<double>(sample.x.rows());
  const double coefficients = traits * std::min(2.5 * entries, columns);
  double own = 0;
  double by_gaps = 0;
  int shape = -1;
  for (const Block& block : sample.blocks) {
    const auto families = static_cast<double>(block.families.size());
    const double regression =
        block.products.size() > 0 ? columns * columns : 2 * families * (1 + entries * entries);
    const auto block_cost = [&](const double n) { return 500 + n * n * (n + 20 + regression); };
    const double cells = static_cast<double>(block.members) * traits;
    const double gaps = cells - static_cast<double>(block.size());
    own += block_cost(cells - gaps);
    if (std::exchange(shape, block.shape) != block.shape) by_gaps += 3 * block_cost(cells);
    by_gaps += 100 + gaps * gaps * (cells + gaps) +
               families * gaps * (50 + cells * (3 + 2 * entries) + coefficients * coefficients / 4);
  }
  // The levels of a factor are sparse in a block's own sums, but not in those of the gaps.
  return 1.5 * by_gaps < own && columns <= 8 * entries;
}

// With P the precision of a filled block, the seen cells of a family have the precision P - P G P,
// where G is the inverse of P's part for its gaps, and zero elsewhere. They have the same P r as
// all cells would with each gap's residual at its expected value.
class GappedLikelihood final : public WrappedLikelihood {
 public:
  GappedLikelihood(std::unique_ptr<SampleLikelihood> inner, const Gaps& gaps, Progress& progress)
      : WrappedLikelihood(std::move(inner)),
        gaps_(gaps),
        filled_(gaps.filled),
        traits_(gaps.y.cols()),
        progress_(progress),
        regression_(filled_),
        wholes_(filled_.blocks.size()) {}

  Evaluation evaluate(const Vector& moments, const Curvature curvature) override {
    is_own_ = curvature == Curvature::none && prepare(moments);
    return is_own_ ? sum(moments, false) : WrappedLikelihood::evaluate(moments, curvature);
  }
  Evaluation sketch(const Vector& moments) override {
    is_own_ = prepare(moments);
    return is_own_ ? sum(moments, true) : WrappedLikelihood::sketch(moments);
  }
  Vector coefficients() const override {
    return is_own_ ? regression_.coefficients() : WrappedLikelihood::coefficients();
  }

 private:
  struct Whole {
    Matrix precision;
    double log_determinant = 0;
  };

  bool prepare(const Vector& moments);
  void find_roots(const Matrix& precision, const std::vector<int>& cells);
  Matrix lost_products(std::size_t number);
  Matrix residual_squares(const Block& block);
  double fill_gaps(std::size_t number, Matrix& squares, Matrix& uncertainty);
  Evaluation sum(const Vector& moments, bool with_curvature);

  const Gaps& gaps_;
  const Sample& filled_;
  const Index traits_;
  Progress& progress_;
  Regression regression_;
  std::vector<Whole> wholes_;
  bool is_own_ = false;
  Matrix roots_, waiting_, given_;
};

// Returns false where the filled blocks will not do, though the seen cells may yet be possible.
bool GappedLikelihood::prepare(const Vector& moments) {
  regression_.reset();
  for (std::size_t i = 0; i < wholes_.size(); ++i) {
    auto& [precision, log_determinant] = wholes_[i];
    progress_.advance(0);
    filled_.fill_covariance(filled_.blocks[i], moments, precision);
    log_determinant = invert_in_place(precision);
    if (std::isnan(log_determinant) || precision.diagonal().maxCoeff() > kMostPrecision)
      return false;
    regression_.add(filled_.blocks[i], precision);
    if (!gaps_.groups[i].covariates.empty()) {
      regression_.subtract(gaps_.groups[i].covariates, lost_products(i));
    }
  }
  const bool is_profiled = moments.size() == filled_.design.moment_count;
  is_profiled ? regression_.solve()
              : regression_.hold(moments.tail(filled_.data.coefficient_count()));
  return true;
}

// The first columns of `roots_` become a root of P G P, by Cholesky's steps on the gaps.
void GappedLikelihood::find_roots(const Matrix& precision, const std::vector<int>& cells) {
  roots_.resize(precision.rows(), precision.rows());
  for (Index k = 0; k < static_cast<Index>(cells.size()); ++k) {
    auto root = roots_.col(k);
    root = precision.col(cells[k]);
    for (Index l = 0; l < k; ++l) root -= roots_(cells[k], l) * roots_.col(l);
    root *= 1 / std::sqrt(root[cells[k]]);
  }
}

// The lower triangle of the sum of (X y)' P G P (X y).
Matrix GappedLikelihood::lost_products(const std::size_t number) {
  const Gaps::Group& group = gaps_.groups[number];
  const auto p = static_cast<Index>(group.covariates.size());
  const Index members = filled_.blocks[number].members;
  Matrix lost = Matrix::Zero(traits_ * p + 1, traits_ * p + 1);
  waiting_.resize(lost.rows(), kWaitingGaps);
  Index count = 0;
  const auto flush = [&] {
    progress_.advance(0);
    add_squares(lost, waiting_.leftCols(count));
    count = 0;
  };
  Index family = 0;
  for (const Gaps::Pattern& pattern : group.patterns) {
    find_roots(wholes_[number].precision, pattern.cells);
    for (const Index end = family + pattern.families; family < end; ++family) {
      const double* const x = &group.x(0, family);
      for (Index k = 0; k < static_cast<Index>(pattern.cells.size()); ++k) {
        const double* const root = &roots_(0, k);
        double* next = &waiting_(0, count);
        for (Index trait = 0; trait < traits_; ++trait) {
          for (Index j = 0; j < p; ++j) {
            double sum = 0;
            for (Index m = 0; m < members; ++m) sum += root[m * traits_ + trait] * x[m * p + j];
            *next++ = sum;
          }
        }
        *next = roots_.col(k).dot(group.y.col(family));
        if (++count == kWaitingGaps) flush();
      }
    }
  }
  flush();
  return lost;
}

Matrix GappedLikelihood::residual_squares(const Block& block) {
  if (block.products.size() > 0) return regression_.pooled_squares(block);
  Matrix squares = Matrix::Zero(block.size(), block.size());
  Vector residuals;
  for (const int family : block.families) {
    fill_residuals(filled_, block, family, regression_.coefficients(), residuals);
    squares +=
        (filled_.design.families.weight[family] * residuals).lazyProduct(residuals.transpose());
  }
  return squares;
}

// Moves the gaps' residuals in `squares` to their expected values, and sums their `uncertainty`,
// which is G. Returns what the gaps add to the block's constant.
double GappedLikelihood::fill_gaps(const std::size_t number, Matrix& squares, Matrix& uncertainty) {
  const Gaps::Group& group = gaps_.groups[number];
  const Matrix& precision = wholes_[number].precision;
  const Index size = precision.rows();
  const auto p = static_cast<Index>(group.covariates.size());
  Matrix coefficients(p, traits_);
  for (Index i = 0; i < coefficients.size(); ++i) {
    coefficients(i) =
        regression_.coefficients()[i / p * filled_.x.cols() + group.covariates[i % p]];
  }
  Matrix residuals = group.y;
  const Index people = residuals.size() / traits_;
  Eigen::Map<Matrix>(residuals.data(), traits_, people).noalias() -=
      coefficients.transpose() * Eigen::Map<const Matrix>(group.x.data(), p, people);

  Matrix change = Matrix::Zero(size, size);
  Vector pull(size), move(size);
  double constant = 0;
  Index family = 0;
  for (const auto& [cells, families, weight] : group.patterns) {
    const auto gaps = static_cast<Index>(cells.size());
    given_.resize(gaps, gaps);
    for (Index l = 0; l < gaps; ++l) {
      for (Index k = 0; k < gaps; ++k) given_(k, l) = precision(cells[k], cells[l]);
    }
    constant += weight * (invert_in_place(given_) - static_cast<double>(gaps) * kLogTwoPi);
    for (Index l = 0; l < gaps; ++l) {
      for (Index k = 0; k < gaps; ++k) uncertainty(cells[k], cells[l]) += weight * given_(k, l);
    }
    for (const Index end = family + families; family < end; ++family) {
      auto r = residuals.col(family);
      for (Index k = 0; k < gaps; ++k) pull[k] = precision.col(cells[k]).dot(r);
      // A move d changes r r' by (r + d / 2) d' and its transpose.
      for (Index k = 0; k < gaps; ++k) {
        move[k] = -given_.col(k).dot(pull.head(gaps));
        r[cells[k]] += move[k] / 2;
      }
      for (Index k = 0; k < gaps; ++k) change.col(cells[k]) += move[k] * r;
    }
  }
  squares += change + change.transpose();
  return constant;
}

// The curvature is the expected one if every family had its block's mean precision.
Evaluation GappedLikelihood::sum(const Vector& moments, const bool with_curvature) {
  Evaluation result{0, Vector::Zero(moments.size()), {}};
  std::optional<CurvatureSum> curvature;
  if (with_curvature) curvature.emplace(filled_);
  for (std::size_t i = 0; i < wholes_.size(); ++i) {
    const Block& block = filled_.blocks[i];
    const auto& [precision, log_determinant] = wholes_[i];
    progress_.advance(0);
    Matrix squares = residual_squares(block);
    Matrix uncertainty = Matrix::Zero(block.size(), block.size());
    result.deviance +=
        fill_gaps(i, squares, uncertainty) +
        block.weight * (log_determinant + static_cast<double>(block.size()) * kLogTwoPi);
    result.deviance += precision.cwiseProduct(squares).sum();
    const Matrix seen = block.weight * precision - precision * uncertainty * precision;
    filled_.add_moment_slopes(block, seen - precision * squares * precision, result.gradient);
    if (curvature && block.weight > 0) curvature->add(block, seen / block.weight, seen);
  }
  if (!std::isfinite(result.deviance) || !result.gradient.allFinite()) return {};
  if (curvature) result.curvature = curvature->finish();
  if (moments.size() > filled_.design.moment_count) regression_.append_slopes({}, result);
  return result;
}

}  // namespace

Gaps::Gaps(const Sample& sample)
    : y(sample.data.y.array().isNaN().select(0, sample.data.y)),
      filled(sample.design, {y, sample.data.x, sample.data.errors, {}, {}, sample.data.aliased}),
      groups(filled.blocks.size()) {
  std::vector<std::vector<int>> families(groups.size());
  for (const Block& block : sample.blocks) {
    std::vector<int> cells = missing_cells(block, static_cast<int>(y.cols()));
    if (cells.empty()) continue;
    const int whole = filled.block_of[block.families.front()];
    groups[whole].patterns.push_back(
        {std::move(cells), static_cast<Index>(block.families.size()), block.weight});
    families[whole].insert(families[whole].end(), block.families.begin(), block.families.end());
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    copy_values(filled, filled.blocks[i], families[i], groups[i]);
  }
}

std::unique_ptr<const Gaps> find_gaps(const Sample& sample) {
  const std::vector<double>& weights = sample.design.families.weight;
  const bool is_plain =
      !sample.data.has_intervals() && sample.data.errors.rows() == 0 &&
      std::count(sample.block_of.begin(), sample.block_of.end(), -1) == 0 &&
      std::all_of(weights.begin(), weights.end(), [](double w) { return w >= 0; });
  if (!is_plain || sample.blocks.size() < kFewestBlocks || !are_gaps_quicker(sample))
    return nullptr;
  return std::make_unique<const Gaps>(sample);
}

std::unique_ptr<SampleLikelihood> through_gaps(std::unique_ptr<SampleLikelihood> likelihood,
                                               const Gaps& gaps, Progress& progress) {
  return std::make_unique<GappedLikelihood>(std::move(likelihood), gaps, progress);
}

}  // namespace heritwin::sem
