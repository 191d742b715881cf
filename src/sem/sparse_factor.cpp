#include "sem/sparse_factor.h"

#include <Eigen/SparseCholesky>
#include <algorithm>

namespace heritwin::sem {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

Index slot_of(const Sparse& lower, const int a, const int b) {
  const int* const rows = lower.innerIndexPtr();
  const int* const start = lower.outerIndexPtr() + std::min(a, b);
  return std::lower_bound(rows + start[0], rows + start[1], std::max(a, b)) - rows;
}

// The inverse, where the factor has entries, and then its diagonal (Takahashi, Fagan and Chen
// 1973).
Vector invert_on_factor(const Sparse& factor, const Vector& pivots, Progress& progress) {
  const int* const start = factor.outerIndexPtr();
  const int* const rows = factor.innerIndexPtr();
  const double* const values = factor.valuePtr();
  Vector inverse = Vector::Zero(factor.nonZeros() + pivots.size());
  auto diagonal = inverse.tail(pivots.size());
  diagonal = pivots.cwiseInverse();
  for (Index j = factor.cols() - 1; j >= 0; --j) {
    progress.advance(0);
    for (int a = start[j]; a < start[j + 1]; ++a) {
      double sum = values[a] * diagonal[rows[a]];
      int known = start[rows[a]];
      for (int b = a + 1; b < start[j + 1]; ++b) {
        while (rows[known] < rows[b]) ++known;
        sum += values[b] * inverse[known];
        inverse[b] -= values[a] * inverse[known];
      }
      inverse[a] -= sum;
      diagonal[j] -= values[a] * inverse[a];
    }
  }
  return inverse;
}

}  // namespace

struct SparseFactor::State {
  std::vector<Place> places;
  Sparse lower;
  Eigen::SimplicialLDLT<Sparse, Eigen::Lower> solver;
  // By place: where it lies in `lower`, and in what invert_on_factor() gives.
  std::vector<Index> slots, inverse_slots;

  int position(const Index row) const { return solver.permutationP().indices()[row]; }
};

SparseFactor::SparseFactor(const Index size, const std::vector<Place>& places)
    : state_(std::make_unique<State>()) {
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(places.size());
  for (const auto [a, b] : places) entries.emplace_back(std::max(a, b), std::min(a, b), 0);
  state_->places = places;
  state_->lower.resize(size, size);
  state_->lower.setFromTriplets(entries.begin(), entries.end());
  state_->solver.analyzePattern(state_->lower);
  for (const auto [a, b] : places) state_->slots.push_back(slot_of(state_->lower, a, b));
}

SparseFactor::~SparseFactor() = default;

bool SparseFactor::factorise(const Vector& entries) {
  state_->lower.coeffs().setZero();
  double* const values = state_->lower.valuePtr();
  for (Index i = 0; i < entries.size(); ++i) values[state_->slots[i]] += entries[i];
  state_->solver.factorize(state_->lower);
  return state_->solver.info() == Eigen::Success;
}

Vector SparseFactor::pivots() const {
  const Vector sorted = state_->solver.vectorD();
  Vector pivots(sorted.size());
  for (Index row = 0; row < pivots.size(); ++row) pivots[row] = sorted[state_->position(row)];
  return pivots;
}

Matrix SparseFactor::solve(const Matrix& values) const { return state_->solver.solve(values); }

Vector SparseFactor::invert(Progress& progress) {
  const Sparse& factor = state_->solver.matrixL().nestedExpression();
  std::vector<Index>& slots = state_->inverse_slots;
  for (std::size_t i = slots.size(); i < state_->places.size(); ++i) {
    const int a = state_->position(state_->places[i].row);
    const int b = state_->position(state_->places[i].column);
    slots.push_back(a == b ? factor.nonZeros() + a : slot_of(factor, a, b));
  }
  const Vector inverse = invert_on_factor(factor, state_->solver.vectorD(), progress);
  Vector by_place(slots.size());
  for (Index i = 0; i < by_place.size(); ++i) by_place[i] = inverse[slots[i]];
  return by_place;
}

}  // namespace heritwin::sem
