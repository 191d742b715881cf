// What REML changes in a Likelihood: the degrees of freedom that the coefficients take.

#include <algorithm>
#include <cmath>

#include "scan/likelihood.h"
#include "scan/log_product.h"

namespace heritwin::scan {

// The degrees of freedom of a pool of single values.
double Likelihood::spared_count(const Pool& pool) const {
  return pool.count - weights_[pool.first_pair] * leverages_[pool.first_pair];
}

// With C the coefficients' covariance, X C X' is the sum over columns j of t x' + x t', where t
// mixes the columns up to j by C's own column, with half of its diagonal.
void Likelihood::add_sheet_leverages() {
  const Matrix& values = summary_->values();
  const auto covariance = coefficient_covariance();
  for (Index j = 0; j < covariance.cols(); ++j) {
    scratch_.head(j + 1) = covariance.col(j).head(j + 1);
    scratch_[j] /= 2;
    for (const Sheet& sheet : summary_->sheets()) {
      const Index first = sheet.place().first_value;
      sample_.loops->combine(
          {values.data() + first, sheet.size() * sheet.families(), values.rows(), j + 1},
          scratch_.data(), &weighted_[first]);
      sheet.add_leverages(weighted_.data(), values.col(j).data(), leverages_);
    }
  }
}

// Follows solve_regression(), and returns what REML adds to the deviance.
double Likelihood::find_leverages() {
  const auto covariance = coefficient_covariance();
  LogProduct determinant;
  for (Index j = 0; j < covariance.cols(); ++j) determinant.multiply(scratch_[j]);
  const Index entries = triangle_size(covariance.cols());
  for (Index j = 0, at = 0; j < covariance.cols(); ++j) {
    for (Index i = 0; i <= j; ++i) packed_[at++] = (i == j ? 1 : 2) * covariance(i, j);
  }
  leverages_.setZero();
  const Matrix& products = summary_->products();
  for (Index pair = 0; entries > 0 && pair < products.cols(); ++pair) {
    leverages_[pair] = products.col(pair).head(entries).dot(packed_.head(entries));
  }
  if (!summary_->sheets().empty()) add_sheet_leverages();
  Absorbed& absorbed = summary_->absorbed();
  if (absorbed.is_empty()) return determinant.logarithm();
  const double of_levels = absorbed.invert(weights_);
  if (!std::isnan(of_levels)) absorbed.add_leverages(covariance, leverages_);
  return determinant.logarithm() + of_levels;
}

double Likelihood::degrees() const {
  if (!criterion_.is_restricted) return summary_->mass();
  const Absorbed& absorbed = summary_->absorbed();
  return summary_->mass() -
         static_cast<double>(rank_ + (absorbed.is_empty() ? 0 : absorbed.rank()));
}

double Likelihood::spread_factor() const { return summary_->mass() / std::max(degrees(), 1e-3); }

}  // namespace heritwin::scan
