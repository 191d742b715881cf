#include "sem/normal_factor.h"

#include <cmath>

namespace heritwin::sem {
namespace {

// An unknown that keeps less than this share of its information is aliased.
constexpr double kAliased = 1e-11;

}  // namespace

void NormalFactor::compute(Matrix& normal, const std::vector<int>& order) {
  const Vector information = normal.diagonal();
  pivots_.clear();
  multipliers_.clear();
  is_zero_.assign(normal.rows(), true);
  for (auto next = order.begin(); next != order.end();) {
    const int k = *next++;
    if (!(normal(k, k) > kAliased * information[k])) continue;
    const double inverse = 1 / normal(k, k);
    const std::size_t first = multipliers_.size();
    for (auto later = next; later != order.end(); ++later) {
      if (normal(*later, k) != 0) multipliers_.push_back({*later, normal(*later, k) * inverse});
    }
    // Only the entries below the diagonal, in the order of elimination, are read again.
    for (std::size_t j = first; j < multipliers_.size(); ++j) {
      double* const column = &normal(0, multipliers_[j].column);
      const double factor = normal(multipliers_[j].column, k);
      for (std::size_t i = j; i < multipliers_.size(); ++i) {
        column[multipliers_[i].column] -= factor * multipliers_[i].value;
      }
    }
    pivots_.push_back({k, inverse, multipliers_.size()});
    is_zero_[k] = false;
  }
}

double NormalFactor::log_determinant() const {
  double sum = 0;
  for (const Pivot& pivot : pivots_) sum -= std::log(pivot.inverse);
  return sum;
}

void NormalFactor::solve_in_place(double* const values) const {
  const auto multipliers_of = [&](const std::size_t k) {
    const SparseRows::Entry* const all = multipliers_.data();
    return SparseRows::Row{all + (k == 0 ? 0 : pivots_[k - 1].end), all + pivots_[k].end};
  };
  for (std::size_t k = 0; k < pivots_.size(); ++k) {
    const double value = values[pivots_[k].unknown];
    for (const auto& [later, multiplier] : multipliers_of(k)) values[later] -= multiplier * value;
  }
  for (std::size_t i = 0; i < is_zero_.size(); ++i) {
    if (is_zero_[i]) values[i] = 0;
  }
  for (std::size_t k = pivots_.size(); k-- > 0;) {
    double value = values[pivots_[k].unknown] * pivots_[k].inverse;
    for (const auto& [later, multiplier] : multipliers_of(k)) value -= multiplier * values[later];
    values[pivots_[k].unknown] = value;
  }
}

}  // namespace heritwin::sem
