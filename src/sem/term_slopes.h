#ifndef HERITWIN_SEM_TERM_SLOPES_H
#define HERITWIN_SEM_TERM_SLOPES_H

#include <vector>

#include "sem/conditional.h"

namespace heritwin::sem {

// Working memory for the deviance and the derivatives of one family's block of cells at a time.
class TermSlopes {
 public:
  TermSlopes(const Sample& sample, const Vector& moments, const Vector& coefficients)
      : sample_(sample), moments_(moments), coefficients_(coefficients) {}

  // Returns false if the values are impossible. What follows refers to the last term evaluated.
  bool evaluate(const Block& block, const Conditional& conditional, int family);
  // Quadrature::foresee() for a later call of evaluate(), until which nothing else may be asked.
  void foresee(const Block& block, const Conditional& conditional, int family);

  const FamilySlopes& slopes() const { return slopes_; }
  // The derivatives by thresholds, and by the coefficients, with which `gradient` ends.
  void add_location_slopes(double weight, Vector& gradient) const;
  // The expected curvature is estimated by the outer product of the score, and the observed by
  // differences of the score. Both work in the term's few own coordinates, which are linear in the
  // moments, so their cost does not grow with the model. It is the symmetric part of `curvature`
  // that gains them. Differences need a term that was not foreseen.
  void add_curvature(Curvature kind, double weight, Matrix& curvature);

 private:
  // A coordinate includes a moment.
  struct Link {
    int coordinate;
    Index moment;
    double factor;
  };
  // The coordinates after the covariances: a residual or a finite limit.
  struct Place {
    Index cell;
    enum class Kind { residual, lower, upper } kind;
  };

  void find_limits(const Block& block, int family);
  template <typename Visit>
  void for_each_location_slope(Index size, const Visit& visit) const;
  void find_covariances(Curvature kind);
  void find_places();
  double& value_at(const Place& place);
  void find_score(const FamilySlopes& slopes, double* score) const;
  bool difference_scores();
  void add_outer_score(double weight, Matrix& curvature);

  const Sample& sample_;
  const Vector& moments_;
  const Vector& coefficients_;
  const Block* block_ = nullptr;
  const Conditional* conditional_ = nullptr;
  int family_ = 0;
  Vector residuals_, lower_, upper_;
  FamilySlopes slopes_, moved_slopes_;

  // Entries of the covariance matrix that are always equal share one coordinate.
  const Block* described_ = nullptr;
  Eigen::MatrixXi coordinate_of_;
  int covariances_ = 0;
  std::vector<Conditional> moved_;  // by a step in each of those
  bool can_move_ = false;
  std::vector<Place> places_;
  std::vector<Link> links_;
  std::size_t covariance_links_ = 0;
  Vector score_;
  std::vector<SparseRows::Entry> by_moment_;
  Matrix own_;
};

}  // namespace heritwin::sem

#endif
