// Grouping by integer codes. Preparing a sample does this dozens of times, and R's own unique(),
// match() and rowsum() would then take longer than the fit.

#include <Rcpp.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <tuple>
#include <vector>

namespace {

// Renumbers the `group`s, of which there are `count`, so that they also differ by `codes`. Returns
// the new count.
int split_groups(Rcpp::IntegerVector& group, const int count, const Rcpp::IntegerVector& codes) {
  const auto [least, most] = std::minmax_element(codes.begin(), codes.end());
  const std::int64_t origin = *least;
  const std::uint64_t width = *most - origin + 1;
  if (width == 1) return count;
  if (codes.size() != group.size()) throw std::invalid_argument("The columns differ in length.");
  // Where the table has a slot for every possible key, none need be hashed.
  const std::uint64_t possible = width * count;
  const std::uint64_t wanted = std::min<std::uint64_t>(possible, 2 * group.size());
  unsigned bits = 1;
  while ((std::uint64_t{1} << bits) < wanted) ++bits;
  std::vector<int> slots(std::size_t{1} << bits);
  const bool is_direct = possible <= slots.size();
  std::vector<std::uint64_t> keys;
  const int* code = codes.begin();
  for (int& own : group) {
    const std::uint64_t key = (own - 1) * width + (*code++ - origin);
    std::size_t at = is_direct ? key : key * 0x9E3779B97F4A7C15U >> (64 - bits);
    while (slots[at] != 0 && keys[slots[at] - 1] != key) at = (at + 1) & (slots.size() - 1);
    if (slots[at] == 0) {
      keys.push_back(key);
      slots[at] = static_cast<int>(keys.size());
    }
    own = slots[at];
  }
  return static_cast<int>(keys.size());
}

int count_groups(const Rcpp::IntegerVector& group) {
  if (group.size() == 0) return 0;
  const auto [least, most] = std::minmax_element(group.begin(), group.end());
  if (*least < 1) throw std::invalid_argument("Groups are numbered from 1.");
  return *most;
}

}  // namespace

// For group_index() in R. A column of one value stands for that value in every row.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector group_index_cpp(const Rcpp::List& columns) {
  R_xlen_t rows = columns.size() > 0 ? 1 : 0;
  for (SEXP column : columns) {
    if (Rf_xlength(column) != 1) rows = Rf_xlength(column);
  }
  Rcpp::IntegerVector group(rows, 1);
  if (rows == 0) return group;
  int count = 1;
  for (SEXP column : columns) count = split_groups(group, count, column);
  return group;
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
  if (x.size() != group.size()) throw std::invalid_argument("The columns differ in length.");
  std::vector<long double> sums(count_groups(group));
  std::vector<char> occurs(sums.size());
  const double* value = x.begin();
  for (const int own : group) {
    sums[own - 1] += *value++;
    occurs[own - 1] = 1;
  }
  std::vector<double> result;
  for (std::size_t k = 0; k < sums.size(); ++k) {
    if (occurs[k] != 0) result.push_back(static_cast<double>(sums[k]));
  }
  return result;
}

// For rank_groups() in R.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector group_rank_cpp(const Rcpp::IntegerVector& rank,
                                   const Rcpp::IntegerVector& group) {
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
  std::stable_sort(order.begin(), order.end(), [&](const int i, const int j) {
    const Summary &a = summaries[i], &b = summaries[j];
    return std::tie(a.mean, a.size, a.hash) < std::tie(b.mean, b.size, b.hash);
  });
  Rcpp::IntegerVector result(order.size());
  int place = 0;
  for (const int own : order) result[own] = ++place;
  return result;
}
