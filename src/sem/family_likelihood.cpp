#include "sem/family_likelihood.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "sem/curvature.h"
#include "sem/outline.h"
#include "sem/product.h"

namespace heritwin::sem {
namespace {

constexpr Index kScoresPerUpdate = 64;
constexpr std::size_t kForeseenTerms = 64;
constexpr std::size_t kRecentTerms = 128;
// A shorter chunk would not repay the waking of a thread.
constexpr std::size_t kShortestChunk = 1000;
constexpr double kMostChunks = 16;
// Summing this many numbers of a chunk's matrices costs about as much as one of its items.
constexpr Index kNumbersPerItem = 50;
// Each chunk has square matrices of its own, which together hold at most about this many numbers.
constexpr double kMostNumbers = 1e7;
// By the number of interval cells.
constexpr std::array<double, kMaxRectangle + 1> kRectangleCosts = {300, 400, 600, 3000, 10000};

double propagation_cost(const Index cells) {
  const auto size = static_cast<double>(cells);
  return size * (1000 + 200 * size + 5 * size * size);
}

// Each cell between two thresholds doubles the corners of a large rectangle.
double term_cost(const Terms& terms, const Term& term) {
  const Block& block = *terms.blocks[term.block];
  const Index cells = block.size() - block.exact;
  if (cells > terms.most_integrated) return propagation_cost(cells);
  const Observations& data = terms.sample.data;
  double cost = kRectangleCosts.at(cells);
  for (Index r = block.exact; r < block.size() && cells > 2; ++r) {
    const Index person = terms.sample.first_row(term.family) + block.cells[r].member;
    const Index trait = block.cells[r].trait;
    if (data.lower(person, trait) >= 0 && data.upper(person, trait) >= 0) cost *= 2;
  }
  return cost;
}

// Whether a score is mostly zeros, as that of a factor's many levels is. If so, lists its
// `entries`.
bool is_sparse(const Vector& score, std::vector<SparseRows::Entry>& entries) {
  const Index count = (score.array() != 0).count();
  if (3 * count >= score.size()) return false;
  entries.resize(count);
  auto next = entries.begin();
  for (int i = 0; i < score.size(); ++i) {
    if (score[i] != 0) *next++ = {i, score[i]};
  }
  return true;
}

// Keeps the slopes of some recent terms, since without covariates most terms equal one of a few.
class RecentSlopes {
 public:
  RecentSlopes(const Terms& terms, const std::vector<Conditional>& conditionals,
               const Vector& moments, const Vector& coefficients)
      : terms_(terms),
        conditionals_(conditionals),
        held_(2 * terms.distinct.size() > terms.by_family.size()
                  ? 1
                  : std::clamp<std::size_t>(terms.distinct.size(), 1, kRecentTerms),
              -1) {
    slopes_.reserve(held_.size());
    while (slopes_.size() < held_.size()) slopes_.emplace_back(terms.sample, moments, coefficients);
  }

  // Null unless every term is evaluated afresh, in this one place.
  TermSlopes* only() { return slopes_.size() == 1 ? &slopes_.front() : nullptr; }

  // Null if the term's values are impossible.
  const TermSlopes* of(const Term& term) {
    const bool is_merged = term.merged_into >= 0 && held_.size() > 1;
    const std::size_t at = is_merged ? term.merged_into % held_.size() : 0;
    if (is_merged && held_[at] == term.merged_into) return &slopes_[at];
    const bool is_possible =
        slopes_[at].evaluate(*terms_.blocks[term.block], conditionals_[term.block], term.family);
    held_[at] = is_possible && is_merged ? term.merged_into : -1;
    return is_possible ? &slopes_[at] : nullptr;
  }

 private:
  const Terms& terms_;
  const std::vector<Conditional>& conditionals_;
  std::vector<int> held_;
  std::vector<TermSlopes> slopes_;
};

}  // namespace

FamilyLikelihood::FamilyLikelihood(const Terms& terms, Progress& progress, const int threads)
    : terms_(terms),
      sample_(terms.sample),
      progress_(progress),
      threads_(threads),
      conditionals_(terms.blocks.size()) {
  for (const Term& term : terms.distinct) cost_ += term_cost(terms, term);
  const auto covariates = static_cast<double>(sample_.data.x.cols());
  cost_ += std::pow(sample_.data.coefficient_count(), 2);
  for (const Block* const block : terms.blocks) {
    const auto cells = static_cast<double>(block->size());
    cost_ += 200 + cells * cells * (cells + covariates * covariates);
    if (sample_.data.has_intervals()) {
      // Laying out a rule of quadrature.
      cost_ += 2 * kRectangleCosts.at(
                       std::min<Index>(block->size() - block->exact, terms.most_integrated));
    } else if (block->products.size() == 0) {
      cost_ += kRectangleCosts[0] * static_cast<double>(block->families.size());
    }
  }
}

// Returns the number of chunks.
std::size_t FamilyLikelihood::for_chunks(const std::size_t items,
                                         const std::function<void(Chunk&)>& work) {
  const Index width = sample_.design.moment_count + sample_.data.coefficient_count();
  const double most = std::clamp(kMostNumbers / std::pow(width, 2), 1.0, kMostChunks);
  const auto shortest = std::max<std::size_t>(kShortestChunk, width * width / kNumbersPerItem);
  const auto count = std::clamp<std::size_t>(items / shortest, 1, static_cast<std::size_t>(most));
  while (chunks_.size() < count) chunks_.push_back({Regression(sample_)});
  run_subtasks(count, threads_, progress_, [&](const std::size_t i, Progress& /*progress*/) {
    chunks_[i].begin = items * i / count;
    chunks_[i].end = items * (i + 1) / count;
    work(chunks_[i]);
  });
  return count;
}

Evaluation FamilyLikelihood::add_chunks(const std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isfinite(chunks_[i].sum.deviance)) return {};
  }
  Evaluation result = std::move(chunks_.front().sum);
  for (std::size_t i = 1; i < count; ++i) {
    result.deviance += chunks_[i].sum.deviance;
    result.gradient += chunks_[i].sum.gradient;
    result.curvature += chunks_[i].sum.curvature;
  }
  return result;
}

// Finds each block's distribution, and then the coefficients.
bool FamilyLikelihood::prepare(const Vector& moments) {
  const bool is_exact = !sample_.data.has_intervals();
  is_profiled_ = is_exact && moments.size() == sample_.design.moment_count;
  const std::size_t count = for_chunks(conditionals_.size(), [&](Chunk& chunk) {
    chunk.sum = {};
    if (is_exact) chunk.regression.reset();
    BlockCovariances covariances(sample_, moments);
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      const Block& block = *terms_.blocks[i];
      progress_.advance(0);
      covariances.fill(block, chunk.scratch);
      if (!conditionals_[i].prepare(chunk.scratch, block.exact, terms_.most_integrated)) return;
      if (is_exact) chunk.regression.add(block, conditionals_[i].precision());
    }
    chunk.sum.deviance = 0;
  });
  if (std::isinf(add_chunks(count).deviance)) return false;
  if (!is_profiled_) coefficients_ = moments.tail(sample_.data.coefficient_count());
  if (!is_exact) return true;
  Regression& regression = chunks_.front().regression;
  for (std::size_t i = 1; i < count; ++i) regression.add(chunks_[i].regression);
  is_profiled_ ? regression.solve() : regression.hold(coefficients_);
  for (std::size_t i = 1; i < count; ++i) chunks_[i].regression.take_solution(regression);
  coefficients_ = regression.coefficients();
  return true;
}

// Leaves the derivatives by the covariance matrix in the chunk's `slopes`. With weight w, precision
// P and residual squares S, they are wP - PSP.
bool FamilyLikelihood::sum_block(const std::size_t number, TermSlopes& term, Chunk& chunk) const {
  const Block& block = *terms_.blocks[number];
  const Conditional& conditional = conditionals_[number];
  if (block.products.size() > 0) {
    chunk.scratch.noalias() = conditional.precision() * chunk.regression.pooled_squares(block);
    chunk.sum.deviance += block.weight * conditional.constant() + chunk.scratch.trace();
    chunk.slopes = block.weight * conditional.precision();
    chunk.slopes.noalias() -= chunk.scratch * conditional.precision();
    return true;
  }
  chunk.slopes.setZero(block.size(), block.size());
  for (const int family : block.families) {
    if (!term.evaluate(block, conditional, family)) return false;
    const double weight = sample_.design.families.weight[family];
    chunk.sum.deviance += weight * term.slopes().deviance;
    chunk.slopes += weight * term.slopes().covariance;
  }
  return true;
}

// Where every cell is exact, a block is summed at once and its curvature has a closed form.
void FamilyLikelihood::sum_blocks(const Vector& moments, const Curvature curvature,
                                  Chunk& chunk) const {
  chunk.sum = {0, Vector::Zero(moments.size()), {}};
  TermSlopes term(sample_, moments, coefficients_);
  BlockSlopes slopes(sample_, chunk.sum.gradient);
  std::optional<CurvatureSum> sum;
  if (curvature != Curvature::none) sum.emplace(sample_);
  chunk.response.setZero(curvature == Curvature::observed ? coefficients_.size() : 0,
                         sample_.design.moment_count);
  for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
    const Block& block = *terms_.blocks[i];
    progress_.advance(0);
    if (!sum_block(i, term, chunk)) {
      chunk.sum = {};
      return;
    }
    slopes.add(block, chunk.slopes);
    if (!sum) continue;
    const Matrix& precision = conditionals_[i].precision();
    chunk.scratch = block.weight * precision;
    if (curvature == Curvature::observed) {
      chunk.scratch -= 2 * chunk.slopes;
      chunk.regression.add_response(block, precision, chunk.response);
    }
    sum->add(block, precision, chunk.scratch);
  }
  slopes.finish();
  if (sum) chunk.sum.curvature = sum->finish();
}

// The next few of the `terms`, from the `first`.
void FamilyLikelihood::foresee(const std::vector<Term>& terms, const std::size_t first,
                               TermSlopes& slopes) const {
  for (std::size_t i = first; i < std::min(first + kForeseenTerms, terms.size()); ++i) {
    slopes.foresee(*terms_.blocks[terms[i].block], conditionals_[terms[i].block], terms[i].family);
  }
}

void FamilyLikelihood::sum_terms(const Vector& moments, const Curvature curvature,
                                 Chunk& chunk) const {
  const Index curved = curvature == Curvature::none ? 0 : moments.size();
  Evaluation& sum = chunk.sum = {0, Vector::Zero(moments.size()), Matrix::Zero(curved, curved)};
  TermSlopes term(sample_, moments, coefficients_);
  BlockSlopes slopes(sample_, sum.gradient);
  for (std::size_t i = chunk.begin; i < chunk.end;) {
    const int number = terms_.distinct[i].block;
    const Block& block = *terms_.blocks[number];
    chunk.slopes.setZero(block.size(), block.size());
    for (; i < chunk.end && terms_.distinct[i].block == number; ++i) {
      const double weight = terms_.distinct[i].weight;
      progress_.advance(0);
      if (curvature != Curvature::observed && (i - chunk.begin) % kForeseenTerms == 0) {
        foresee(terms_.distinct, i, term);
      }
      if (!term.evaluate(block, conditionals_[number], terms_.distinct[i].family)) {
        sum = {};
        return;
      }
      sum.deviance += weight * term.slopes().deviance;
      chunk.slopes += weight * term.slopes().covariance;
      term.add_location_slopes(weight, sum.gradient);
      if (curved > 0) term.add_curvature(curvature, weight, sum.curvature);
    }
    slopes.add(block, chunk.slopes);
  }
  slopes.finish();
  chunk.scratch = sum.curvature.transpose();
  sum.curvature = (sum.curvature + chunk.scratch) / 2;
}

Evaluation FamilyLikelihood::evaluate(const Vector& moments, const Curvature curvature) {
  if (!prepare(moments)) return {};
  const bool is_exact = !sample_.data.has_intervals();
  const std::size_t count =
      for_chunks(is_exact ? terms_.blocks.size() : terms_.distinct.size(), [&](Chunk& chunk) {
        is_exact ? sum_blocks(moments, curvature, chunk) : sum_terms(moments, curvature, chunk);
      });
  Evaluation result = add_chunks(count);
  if (std::isinf(result.deviance) || !result.gradient.allFinite()) return {};
  if (!is_exact) return result;
  Chunk& first = chunks_.front();
  for (std::size_t i = 1; i < count; ++i) first.response += chunks_[i].response;
  if (!is_profiled_) {
    first.regression.append_slopes(first.response, result);
  } else if (first.response.size() > 0) {
    first.scratch = first.regression.times_covariance(2 * first.response);
    result.curvature.noalias() -= first.response.transpose() * first.scratch;
  }
  return result;
}

// In the place of the curvature, the sum of the outer products of the gradients of the clusters
// that begin in the chunk.
void FamilyLikelihood::sum_scores(const Vector& moments, const std::vector<double>& copies,
                                  Chunk& chunk) const {
  const std::vector<Term>& terms = terms_.by_family;
  const auto cluster = [&](const std::size_t i) {
    return i < terms.size() ? sample_.design.families.cluster[terms[i].family] : -1;
  };
  const Index size = moments.size() + (is_profiled_ ? coefficients_.size() : 0);
  Evaluation& sum = chunk.sum = {0, Vector::Zero(size), Matrix::Zero(size, size)};
  RecentSlopes recent(terms_, conditionals_, moments, coefficients_);
  Vector score(size);
  Matrix scores(size, kScoresPerUpdate);
  std::vector<SparseRows::Entry> entries;
  std::size_t i = chunk.begin;
  while (i > 0 && i < chunk.end && cluster(i) == cluster(i - 1)) ++i;
  const std::size_t first = i;
  for (Index waiting = 0; i < chunk.end;) {
    const int own = cluster(i);
    progress_.advance(0);
    for (score.setZero(); cluster(i) == own; ++i) {
      if (recent.only() != nullptr && (i - first) % kForeseenTerms == 0)
        foresee(terms, i, *recent.only());
      const TermSlopes* const term = recent.of(terms[i]);
      if (term == nullptr) {
        sum = {};
        return;
      }
      chunk.slopes = terms[i].weight * term->slopes().covariance;
      sample_.add_moment_slopes(*terms_.blocks[terms[i].block], chunk.slopes, score);
      term->add_location_slopes(terms[i].weight, score);
    }
    sum.gradient += score;
    if (is_sparse(score, entries)) {
      add_outer_product(entries, 1 / copies[own], sum.curvature);
    } else {
      scores.col(waiting++) = score / std::sqrt(copies[own]);
    }
    if (waiting == 0 || (waiting < kScoresPerUpdate && i < chunk.end)) continue;
    add_squares(sum.curvature, scores.leftCols(waiting));
    waiting = 0;
  }
}

Matrix FamilyLikelihood::variability(const Vector& moments, const std::vector<double>& copies) {
  if (!prepare(moments)) return {};
  Evaluation sums = add_chunks(for_chunks(
      terms_.by_family.size(), [&](Chunk& chunk) { sum_scores(moments, copies, chunk); }));
  sums.curvature.triangularView<Eigen::StrictlyUpper>() = sums.curvature.transpose();
  // At a bound the scores do not average zero.
  const double count = std::accumulate(copies.begin(), copies.end(), 0.0);
  return sums.curvature - (sums.gradient / count).lazyProduct(sums.gradient.transpose());
}

}  // namespace heritwin::sem
