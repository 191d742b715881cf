#include "learn/neighbours.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "learn/product.h"

namespace heritwin::learn {
namespace {

constexpr Index kProbesPerTile = 96;
constexpr Index kCandidatesPerTile = 256;
constexpr double kTie = 1e-10;
constexpr double kFar = std::numeric_limits<double>::infinity();

// A person per column, such that a probe's column times a candidate's is their sum of squared
// differences: a^2 m_b + m_a b^2 - 2 a b, where m marks the values present. Without gaps the
// first two terms need one row each. With gaps the last rows are m, whose products count traits.
Matrix expand(const MatrixView& values, const bool has_gaps, const bool as_probe) {
  const Index traits = values.cols();
  const Index width = has_gaps ? traits : 1;
  Matrix terms = Matrix::Zero(traits + 2 * width, values.rows());
  const Index squares = traits + (as_probe ? width : 0);
  const Index marks = traits + (as_probe ? 0 : width);
  for (Index person = 0; person < values.rows(); ++person) {
    for (Index j = 0; j < traits; ++j) {
      const double value = values(person, j);
      if (std::isnan(value)) continue;
      terms(j, person) = as_probe ? -2 * value : value;
      terms(squares + j % width, person) += value * value;
      terms(marks + j % width, person) = 1;
    }
  }
  return terms;
}

class Distances {
 public:
  Distances(const MatrixView& probes, const MatrixView& candidates, const KernelTable& table)
      : kernels_(table),
        traits_(probes.cols()),
        has_gaps_(probes.hasNaN() || candidates.hasNaN()),
        probes_(expand(probes, has_gaps_, true)),
        candidates_(expand(candidates, has_gaps_, false).transpose()) {
    if (!has_gaps_) probes_ /= static_cast<double>(traits_);
  }

  // Fills `tile` with a row per candidate and a column per probe, starting from those given.
  void fill(const Index candidate, const Index probe, Matrix& tile) const {
    const auto rows = candidates_.middleRows(candidate, tile.rows());
    const auto columns = probes_.middleCols(probe, tile.cols());
    multiply(kernels_, rows, columns, tile);
    if (!has_gaps_) return;
    const auto present = columns.middleRows(traits_, traits_);
    Matrix shared;
    multiply(kernels_, rows.rightCols(traits_), present, shared);
    for (Index j = 0; j < tile.cols(); ++j) {
      const double needed = std::max(present.col(j).sum() / 2, 1.0);
      for (Index i = 0; i < tile.rows(); ++i) {
        tile(i, j) = shared(i, j) >= needed ? tile(i, j) / shared(i, j) : kFar;
      }
    }
  }

 private:
  const KernelTable& kernels_;
  Index traits_;
  bool has_gaps_;
  Matrix probes_;
  Matrix candidates_;
};

// What one probe has met so far.
struct Search {
  std::vector<int> targets;
  // The distance of the nearest target.
  double target = kFar;
  double best = kFar;
  double second = kFar;
  int nearest = -1;
  int rivals = 0;

  // `distances` are of `count` candidates from `first` on.
  void meet(const double* const distances, const int first, const int count,
            const KernelTable& table) {
    const Nearness found = table.nearness(distances, count, target + kTie);
    rivals += found.within;
    for (const int own : targets) {
      if (own >= first && own < first + count && distances[own - first] <= target + kTie) --rivals;
    }
    // The second nearest matters only if it ties with the nearest.
    if (found.least > best + kTie) return;
    for (int i = 0; i < count; ++i) {
      if (distances[i] > found.least + kTie) continue;
      second = std::min(second, std::max(distances[i], best));
      if (distances[i] < best) {
        best = distances[i];
        nearest = first + i;
      }
    }
  }
};

std::vector<std::vector<int>> members_of_groups(const Profiles& candidates) {
  std::vector<std::vector<int>> members(candidates.group.size());
  for (std::size_t i = 0; i < candidates.group.size(); ++i) {
    if (candidates.group[i] >= 0) members.at(candidates.group[i]).push_back(static_cast<int>(i));
  }
  return members;
}

}  // namespace

Neighbours find_neighbours(const Profiles& probes, const Profiles& candidates,
                           const bool same_people, const Workers& workers) {
  const KernelTable& table = kernels();
  const Distances distances(probes.values, candidates.values, table);
  const std::vector<std::vector<int>> members = members_of_groups(candidates);
  const Index probe_count = probes.values.rows();
  const Index candidate_count = candidates.values.rows();
  Neighbours result{std::vector<int>(probe_count), std::vector<int>(probe_count)};

  const auto start_search = [&](const Index probe) {
    Search search;
    if (probes.group[probe] < 0) return search;
    Matrix one(1, 1);
    for (const int target : members.at(probes.group[probe])) {
      if (same_people && target == probe) continue;
      search.targets.push_back(target);
      distances.fill(target, probe, one);
      search.target = std::min(search.target, one(0, 0));
    }
    return search;
  };

  const Index tiles = (probe_count + kProbesPerTile - 1) / kProbesPerTile;
  run_tasks(tiles, workers, [&](const std::size_t task, Progress& progress) {
    const Index first = static_cast<Index>(task) * kProbesPerTile;
    const Index count = std::min(kProbesPerTile, probe_count - first);
    std::vector<Search> searches(count);
    for (Index j = 0; j < count; ++j) searches[j] = start_search(first + j);
    Matrix tile;
    for (Index start = 0; start < candidate_count; start += kCandidatesPerTile) {
      progress.advance(0);
      tile.resize(std::min(kCandidatesPerTile, candidate_count - start), count);
      distances.fill(start, first, tile);
      for (Index j = 0; j < count; ++j) {
        const Index self = first + j - start;
        if (same_people && self >= 0 && self < tile.rows()) tile(self, j) = kFar;
        searches[j].meet(&tile(0, j), static_cast<int>(start), static_cast<int>(tile.rows()),
                         table);
      }
    }
    for (Index j = 0; j < count; ++j) {
      const Search& search = searches[j];
      result.rank[first + j] = search.target < kFar ? search.rivals + 1 : 0;
      result.nearest[first + j] = search.second > search.best + kTie ? search.nearest : -1;
    }
    progress.advance(count);
  });
  return result;
}

}  // namespace heritwin::learn
