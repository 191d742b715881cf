#include "scan/columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace heritwin::scan {
namespace {

using Valued = std::vector<std::pair<double, int>>;

// Values are dealt into as many equal bins as there are values, and each bin is then sorted. Most
// hold one or two, which makes this several times quicker than one comparison sort.
Valued sort_by_value(const Valued& unsorted) {
  if (unsorted.empty()) return {};
  const auto [least, most] = std::minmax_element(unsorted.begin(), unsorted.end());
  // Halving keeps the range finite.
  const double origin = least->first / 2;
  const double range = std::max(most->first / 2 - origin, 1e-290);
  const double scale = static_cast<double>(unsorted.size() - 1) / range;
  const auto bin = [=](const double value) {
    return static_cast<int>((value / 2 - origin) * scale);
  };

  std::vector<int> bounds(unsorted.size() + 1);
  for (const auto& item : unsorted) ++bounds[bin(item.first)];
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  Valued sorted(unsorted.size());
  for (const auto& item : unsorted) sorted[--bounds[bin(item.first)]] = item;
  for (std::size_t i = 0; i < unsorted.size(); ++i) {
    if (bounds[i + 1] - bounds[i] < 2) continue;
    std::sort(sorted.begin() + bounds[i], sorted.begin() + bounds[i + 1],
              [](const auto& a, const auto& b) { return a.first < b.first; });
  }
  return sorted;
}

// Files that store single precision turn 99.9 into 99.90000153.
bool is_code(const double value, const double code) {
  return value == code ||
         (std::abs(value - code) < 1e-7 * std::abs(code) && code != std::round(code));
}

// Whether a trait has zeros, and the mean of its other values is at least 4 of their SDs from zero.
// The `range` spares most traits the pass. Interpolation can leave values a little beyond zero.
bool has_distant_zeros(const double* const y, const std::vector<int>& rows,
                       const std::array<double, 2>& range) {
  const auto [least, most] = std::minmax({-range[0], range[1]});
  if (least < 0 || least > most / 4) return false;
  int zeros = 0;
  int others = 0;
  double sum = 0;
  double squares = 0;
  for (const int row : rows) {
    if (std::isnan(y[row])) continue;
    zeros += static_cast<int>(y[row] == 0);
    others += static_cast<int>(y[row] != 0);
    sum += y[row];
    squares += y[row] * y[row];
  }
  // The mean square is the squared mean plus the variance.
  return zeros > 0 && others > 0 && squares * others <= (1 + 1.0 / 16) * sum * sum;
}

}  // namespace

Trait Columns::read(const Index trait) {
  const Column& column = job_.y[trait];
  Trait result{column.real};
  if (trait + 1 < static_cast<Index>(job_.y.size())) result.next = job_.y[trait + 1].real;
  if (column.real == nullptr || column.missing_codes != nullptr || !job_.se.empty() ||
      !job_.baseline.empty() || job_.quantile != nullptr) {
    copy(column, values_);
    result.y = values_.data();
  }
  result.coded = remove_codes(column.missing_codes, values_);
  if (!job_.se.empty()) {
    copy(job_.se[trait], errors_);
    result.se = errors_.data();
    result.has_valid_errors = match_errors(result.se);
  }
  result.ends_in_code = ends_in_code(result.y);
  if (!job_.baseline.empty()) subtract_baseline(trait, result);
  result.categories = count_categories(result.y);
  if (job_.quantile != nullptr) replace_by_quantiles();
  return result;
}

void Columns::copy(const Column& column, std::vector<double>& values) const {
  if (column.real != nullptr) return values.assign(column.real, column.real + job_.rows);
  values.resize(job_.rows);
  std::transform(column.whole, column.whole + job_.rows, values.begin(), [](const int value) {
    return value == std::numeric_limits<int>::min() ? kNotANumber : value;
  });
}

// Codes are sought in each visit's own values, since a difference would hide them.
void Columns::subtract_baseline(const Index trait, Trait& result) {
  copy(job_.baseline[trait], earlier_);
  result.coded += remove_codes(job_.y[trait].missing_codes, earlier_);
  result.ends_in_code = result.ends_in_code || ends_in_code(earlier_.data());
  for (const int row : job_.sample.rows) {
    // The difference of two infinities must not pass for a missing value.
    values_[row] = std::isinf(earlier_[row]) ? kInfinity : values_[row] - earlier_[row];
  }
}

int Columns::remove_codes(const std::vector<double>* const codes,
                          std::vector<double>& values) const {
  if (codes == nullptr) return 0;
  int removed = 0;
  for (const double code : *codes) {
    for (const int row : job_.sample.rows) {
      if (!is_code(values[row], code)) continue;
      values[row] = kNotANumber;
      ++removed;
    }
  }
  return removed;
}

// A value without an error is missing. Returns whether the other values' errors are valid.
bool Columns::match_errors(const double* const se) {
  bool valid = true;
  for (const int row : job_.sample.rows) {
    if (std::isnan(se[row])) values_[row] = kNotANumber;
    if (!std::isnan(values_[row]) && (se[row] < 0 || std::isinf(se[row]))) valid = false;
  }
  return valid;
}

// Nearly every trait shows that it is continuous within its first few rows.
int Columns::count_categories(const double* const y) const {
  std::array<double, 4> seen{};
  int count = 0;
  bool is_whole = true;
  for (const int row : job_.sample.rows) {
    const auto end = seen.begin() + count;
    if (!std::isfinite(y[row]) || std::find(seen.begin(), end, y[row]) != end) continue;
    is_whole = is_whole && y[row] == std::floor(y[row]);
    if (count >= (is_whole ? 4 : 2)) return 0;
    seen[count++] = y[row];
  }
  return count > 1 ? count : 0;
}

bool Columns::ends_in_code(const double* const y) const {
  const std::vector<double>& codes = job_.customary_codes;
  if (codes.empty()) return false;
  std::array<double, 2> range{kInfinity, -kInfinity};
  if (static_cast<Index>(job_.sample.rows.size()) == job_.rows) {
    // Reading straight through brings the trait into the cache faster than its families would.
    job_.sample.loops->find_range(y, job_.rows, range.data());
  } else {
    for (const int row : job_.sample.rows) {
      range = {y[row] < range[0] ? y[row] : range[0], y[row] > range[1] ? y[row] : range[1]};
    }
  }
  const auto is_customary = [&](const double value) {
    const auto code = std::lower_bound(codes.begin(), codes.end(), value - 2e-7 * std::abs(value));
    return value != 0 && code != codes.end() && is_code(value, *code);
  };
  if (is_customary(range[0]) || is_customary(range[1])) return true;
  // Zero is customary in images, but is too often a floor to point out every trait that ends in it.
  return std::binary_search(codes.begin(), codes.end(), 0.0) &&
         has_distant_zeros(y, job_.sample.rows, range);
}

// Ties share their average rank. An infinite value is left for the scan to report.
void Columns::replace_by_quantiles() {
  double* const y = values_.data();
  Valued observed;
  observed.reserve(job_.sample.rows.size());
  for (const int row : job_.sample.rows) {
    if (std::isfinite(y[row])) observed.emplace_back(y[row], row);
  }
  const Valued sorted = sort_by_value(observed);
  const std::size_t n = sorted.size();
  // Indexed by twice the rank, and filled as needed.
  if (quantiles_.size() != 2 * n + 1) quantiles_.assign(2 * n + 1, kNotANumber);
  for (std::size_t from = 0, to = 0; from < n;) {
    while (to < n && sorted[to].first == sorted[from].first) ++to;
    double& quantile = quantiles_[from + to + 1];
    if (std::isnan(quantile)) {
      quantile = job_.quantile(static_cast<double>(from + to + 1) / static_cast<double>(2 * n + 2));
    }
    for (; from < to; ++from) y[sorted[from].second] = quantile;
  }
}

}  // namespace heritwin::scan
