#ifndef HERITWIN_SEM_FAMILY_LIKELIHOOD_H
#define HERITWIN_SEM_FAMILY_LIKELIHOOD_H

#include <cstddef>
#include <functional>
#include <vector>

#include "core/parallel.h"
#include "sem/regression.h"
#include "sem/term_slopes.h"
#include "sem/terms.h"

namespace heritwin::sem {

// The likelihood of a sample's terms. The moments may go on with the thresholds and end with the
// coefficients, and must unless every cell is exact. Otherwise the coefficients are profiled out.
//
// Long sums are cut into chunks, which the `threads` share. The chunks depend on the data alone and
// are added in order, so the number of threads changes no result.
class FamilyLikelihood : public SampleLikelihood {
 public:
  FamilyLikelihood(const Terms& terms, Progress& progress, int threads = 1);

  Evaluation evaluate(const Vector& moments, Curvature curvature) override;
  double cost() const override { return cost_; }

  Vector coefficients() const override { return coefficients_; }
  Matrix coefficient_covariance() const override {
    return is_profiled_ ? chunks_.front().regression.covariance() : Matrix();
  }
  Matrix variability(const Vector& moments, const std::vector<double>& copies) override;

 private:
  // A range of blocks or of terms, with its working memory and its sums.
  struct Chunk {
    Regression regression;
    std::size_t begin = 0, end = 0;
    Evaluation sum{};
    Matrix slopes{}, scratch{}, response{};
  };

  std::size_t for_chunks(std::size_t items, const std::function<void(Chunk&)>& work);
  Evaluation add_chunks(std::size_t count);
  bool prepare(const Vector& moments);
  bool sum_block(std::size_t number, TermSlopes& term, Chunk& chunk) const;
  void sum_blocks(const Vector& moments, Curvature curvature, Chunk& chunk) const;
  void foresee(const std::vector<Term>& terms, std::size_t first, TermSlopes& slopes) const;
  void sum_terms(const Vector& moments, Curvature curvature, Chunk& chunk) const;
  void sum_scores(const Vector& moments, const std::vector<double>& copies, Chunk& chunk) const;

  const Terms& terms_;
  const Sample& sample_;
  Progress& progress_;
  const int threads_;
  double cost_ = 0;
  bool is_profiled_ = true;
  std::vector<Chunk> chunks_;
  std::vector<Conditional> conditionals_;  // by block
  Vector coefficients_;
};

}  // namespace heritwin::sem

#endif
