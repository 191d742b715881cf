#include "mcmc/summaries.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace heritwin::mcmc {

Matrix summarise_rows(const MatrixView& draws, const Index width, const Workers& workers,
                      const std::function<Vector(const Vector&)>& summarise) {
  // A row's draws lie far apart, so several rows are fetched together.
  constexpr Index kTogether = 32;
  Matrix summaries(draws.rows(), width);
  const Index tasks = (draws.rows() + kTogether - 1) / kTogether;
  run_tasks(tasks, workers, [&](const std::size_t task, Progress& progress) {
    const Index first = static_cast<Index>(task) * kTogether;
    std::vector<Vector> rows(std::min(kTogether, draws.rows() - first), Vector(draws.cols()));
    for (Index draw = 0; draw < draws.cols(); ++draw) {
      const double* value = draws.col(draw).data() + first;
      for (Vector& row : rows) row[draw] = *value++;
    }
    for (Index i = 0; i < static_cast<Index>(rows.size()); ++i) {
      summaries.row(first + i) = summarise(rows[i]);
      progress.advance();
    }
  });
  return summaries;
}

// A histogram shows which of its bins hold the positions, and only those are sorted. Unlike a
// search by comparisons, it has no branch that the processor must guess.
Vector order_statistics(const Vector& x, const std::vector<Index>& positions) {
  const Index bins = x.size() / 8 + 1;
  const double least = x.minCoeff();
  const double per_unit = static_cast<double>(bins - 1) / (x.maxCoeff() - least);
  IntVector bin = IntVector::Zero(x.size());
  if (std::isnormal(per_unit)) bin = ((x.array() - least) * per_unit).cast<int>();
  std::vector<int> counts(bins);
  for (Index i = 0; i < x.size(); ++i) ++counts[bin[i]];
  std::vector<Index> ends(bins);
  std::partial_sum(counts.begin(), counts.end(), ends.begin());
  const auto bin_of = [&ends](const Index position) {
    return std::upper_bound(ends.begin(), ends.end(), position) - ends.begin();
  };

  std::vector<char> is_wanted(bins);
  for (const Index position : positions) is_wanted[bin_of(position)] = 1;
  std::vector<double> wanted;
  for (Index i = 0; i < x.size(); ++i) {
    if (is_wanted[bin[i]] != 0) wanted.push_back(x[i]);
  }
  std::sort(wanted.begin(), wanted.end());
  std::vector<int>& skipped = counts;
  for (int b = 0, total = 0; b < bins; ++b) skipped[b] = total += is_wanted[b] != 0 ? 0 : counts[b];
  Vector values(positions.size());
  for (Index k = 0; k < values.size(); ++k) {
    values[k] = wanted[positions[k] - skipped[bin_of(positions[k])]];
  }
  return values;
}

Vector quantiles(const Vector& x, const Vector& probabilities) {
  if (x.size() == 0) return probabilities * std::numeric_limits<double>::quiet_NaN();
  if (std::isnan(x.sum()) && x.hasNaN()) {
    Vector known = x;
    const double* const end = std::remove_if(known.data(), known.data() + known.size(),
                                             [](const double value) { return std::isnan(value); });
    return quantiles(known.head(end - known.data()), probabilities);
  }
  const Vector places = probabilities * static_cast<double>(x.size() - 1);
  std::vector<Index> positions;
  for (Index k = 0; k < places.size(); ++k) {
    positions.push_back(static_cast<Index>(std::floor(places[k])));
    positions.push_back(static_cast<Index>(std::ceil(places[k])));
  }
  const Vector sides = order_statistics(x, positions);
  Vector result(places.size());
  for (Index k = 0; k < places.size(); ++k) {
    const double below = sides[2 * k];
    const double above = sides[2 * k + 1];
    const double share = places[k] - std::floor(places[k]);
    result[k] = above == below ? below : (1 - share) * below + share * above;
  }
  return result;
}

Vector moments_and_quantiles(const Vector& x, const Vector& probabilities) {
  const double mean = x.mean();
  const double variance = (x.array() - mean).square().sum() / static_cast<double>(x.size() - 1);
  Vector summary(2 + probabilities.size());
  summary << mean, std::sqrt(variance), quantiles(x, probabilities);
  return summary;
}

}  // namespace heritwin::mcmc
