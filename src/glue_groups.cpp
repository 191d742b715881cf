// Grouping by integer codes. A fit of one trait does this about sixty times, and vctrs and rowsum()
// take 3 to 20 times as long over each of these jobs, which would show in the time of the fit.

#include <Rcpp.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "core/linear_algebra.h"

namespace {

struct Range {
  std::int64_t least, width;
};

// There must be some codes.
Range range_of(const Rcpp::IntegerVector& codes) {
  const Eigen::Map<const Eigen::VectorXi> values(codes.begin(), codes.size());
  const std::int64_t least = values.minCoeff();
  return {least, values.maxCoeff() - least + 1};
}

// Numbers pairs of a group and a code 1, 2, ... as they first appear. Groups run from 0 to
// `groups`.
class PairNumbers {
 public:
  PairNumbers(const int groups, const Range codes, const R_xlen_t most_pairs) : codes_(codes) {
    const std::uint64_t possible = (groups + std::uint64_t{1}) * codes.width;
    while ((std::uint64_t{1} << bits_) < std::min<std::uint64_t>(possible, 2 * most_pairs)) ++bits_;
    slots_.resize(std::size_t{1} << bits_);
    is_hashed_ = possible > slots_.size();
  }

  int operator()(const int group, const int code) {
    const std::uint64_t key = group * codes_.width + (code - codes_.least);
    int& slot = slots_[is_hashed_ ? find(key) : key];
    if (slot == 0) slot = ++count_;
    return slot;
  }
  int count() const { return count_; }

 private:
  // The key's slot, which it claims if it is new.
  std::size_t find(const std::uint64_t key) {
    std::size_t at = key * 0x9E3779B97F4A7C15U >> (64 - bits_);
    while (slots_[at] != 0 && keys_[slots_[at] - 1] != key) at = (at + 1) & (slots_.size() - 1);
    if (slots_[at] == 0) keys_.push_back(key);
    return at;
  }

  Range codes_;
  unsigned bits_ = 1;
  bool is_hashed_;
  int count_ = 0;
  std::vector<int> slots_;
  std::vector<std::uint64_t> keys_;
};

void check_lengths(const R_xlen_t first, const R_xlen_t second) {
  if (first != second) throw std::invalid_argument("The columns differ in length.");
}

int count_groups(const Rcpp::IntegerVector& group) {
  if (group.size() == 0) return 0;
  const auto [least, width] = range_of(group);
  if (least < 1) throw std::invalid_argument("Groups are numbered from 1.");
  return static_cast<int>(least + width - 1);
}

// Takes each group's mean out of a column.
class Centring {
 public:
  explicit Centring(const Rcpp::IntegerVector& group)
      : group_(group.begin(), group.end()), sizes_(Eigen::ArrayXd::Zero(count_groups(group))) {
    for (const int own : group_) ++sizes_[own - 1];
  }

  void operator()(Eigen::ArrayXd& column) const {
    Eigen::ArrayXd means = Eigen::ArrayXd::Zero(sizes_.size());
    const double* value = column.data();
    for (const int own : group_) means[own - 1] += *value++;
    means /= sizes_;
    double* centred = column.data();
    for (const int own : group_) *centred++ -= means[own - 1];
  }

 private:
  std::vector<int> group_;
  Eigen::ArrayXd sizes_;
};

// Crossed groups need centring in turn until that settles.
void centre_in_turn(Eigen::ArrayXd& column, const std::vector<Centring>& centrings) {
  const double size = column.square().sum();
  const double spread = (column - column.mean()).square().sum();
  for (int round = 0; round < 200; ++round) {
    const Eigen::ArrayXd before = column;
    for (const Centring& centre : centrings) centre(column);
    if (centrings.size() == 1 || (column - before).square().sum() <= 1e-22 * spread) break;
  }
  if (column.square().sum() <= std::max(1e-26 * size, 1e-14 * spread)) column.setZero();
}

}  // namespace

// For group_index() in R. A column of one value stands for that value in every row.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector group_index_cpp(const Rcpp::List& columns) {
  R_xlen_t rows = columns.size() > 0 ? 1 : 0;
  for (SEXP column : columns) {
    if (Rf_xlength(column) != 1) rows = Rf_xlength(column);
  }
  Rcpp::IntegerVector group(Rcpp::no_init(rows));
  if (rows == 0) return group;
  std::fill(group.begin(), group.end(), 1);
  int count = 1;
  for (const Rcpp::IntegerVector column : columns) {
    const Range range = range_of(column);
    if (range.width == 1) continue;
    check_lengths(column.size(), rows);
    PairNumbers number(count - 1, range, rows);
    const int* code = column.begin();
    for (int& own : group) own = number(own - 1, *code++);
    count = number.count();
  }
  return group;
}

// For each group, a number that is equal where the sequences of their rows' `codes` are.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector group_spell_cpp(const Rcpp::IntegerVector& codes,
                                    const Rcpp::IntegerVector& group) {
  check_lengths(codes.size(), group.size());
  Rcpp::IntegerVector sequence(count_groups(group));
  if (codes.size() == 0) return sequence;
  PairNumbers number(static_cast<int>(codes.size()), range_of(codes), codes.size());
  int* const so_far = sequence.begin();
  const int* code = codes.begin();
  for (const int own : group) so_far[own - 1] = number(so_far[own - 1], *code++);
  return sequence;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector group_first_cpp(const Rcpp::IntegerVector& group) {
  Rcpp::IntegerVector first(count_groups(group));
  int* const of_group = first.begin();
  const int* const own = group.begin();
  for (auto row = static_cast<int>(group.size()); row > 0; --row) of_group[own[row - 1] - 1] = row;
  return first;
}

// A group that does not occur has no sum.
// [[Rcpp::export(rng = false)]]
std::vector<double> group_sums_cpp(const Rcpp::NumericVector& x, const Rcpp::IntegerVector& group) {
  check_lengths(x.size(), group.size());
  std::vector<long double> sums(count_groups(group));
  std::vector<char> occurs(sums.size());
  const double* value = x.begin();
  for (const int own : group) {
    sums[own - 1] += *value++;
    occurs[own - 1] = 1;
  }
  std::vector<double> result;
  result.reserve(sums.size());
  for (std::size_t k = 0; k < sums.size(); ++k) {
    if (occurs[k] != 0) result.push_back(static_cast<double>(sums[k]));
  }
  return result;
}

// For rank_groups() in R.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector group_rank_cpp(const Rcpp::IntegerVector& rank,
                                   const Rcpp::IntegerVector& group) {
  check_lengths(rank.size(), group.size());
  struct Summary {
    double mean = 0;
    int size = 0;
    std::int64_t hash = 0;
  };
  std::vector<Summary> summaries(count_groups(group));
  const int* value = rank.begin();
  for (const int own : group) {
    const std::int64_t residue = *value % 65521;
    summaries[own - 1].mean += *value++;
    summaries[own - 1].hash += residue * residue % 1000003;
    ++summaries[own - 1].size;
  }
  for (Summary& summary : summaries) summary.mean /= summary.size;
  std::vector<int> order(summaries.size());
  std::iota(order.begin(), order.end(), 0);
  const auto precedes = [&](const int i, const int j) {
    const Summary &a = summaries[i], &b = summaries[j];
    return std::tie(a.mean, a.size, a.hash) < std::tie(b.mean, b.size, b.hash);
  };
  if (!std::is_sorted(order.begin(), order.end(), precedes)) {
    std::stable_sort(order.begin(), order.end(), precedes);
  }
  Rcpp::IntegerVector result(order.size());
  int place = 0;
  for (const int own : order) result[own] = ++place;
  return result;
}

// For centre_within_each() in R.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix group_centre_cpp(const Rcpp::NumericMatrix& x, const Rcpp::List& groups) {
  std::vector<Centring> centrings;
  for (const Rcpp::IntegerVector group : groups) {
    check_lengths(group.size(), x.nrow());
    centrings.emplace_back(group);
  }
  const Rcpp::NumericMatrix result = Rcpp::clone(x);
  if (x.nrow() == 0) return result;
  Eigen::Map<Eigen::ArrayXXd> columns(REAL(result), x.nrow(), x.ncol());
  for (int j = 0; j < x.ncol(); ++j) {
    Eigen::ArrayXd column = columns.col(j);
    centre_in_turn(column, centrings);
    columns.col(j) = column;
  }
  return result;
}
