#ifndef HERITWIN_SEM_CURVATURE_H
#define HERITWIN_SEM_CURVATURE_H

#include "sem/sample.h"

namespace heritwin::sem {

// Sums tr(P V_a Q V_b) over blocks, for all moments a and b, where V_a is the derivative of a
// block's covariance matrix by moment a. That is the form of every curvature of a normal deviance.
//
// Take P and Q to members x members matrices P[d, a] and Q[b, c], one for each two sources. For the
// moments (kernel K, a, b) and (kernel L, c, d), the trace is then that of P[d, a] K Q[b, c] L. So
// all traces, summed over the blocks of a pattern, are one matrix product per pair of kernels.
class CurvatureSum {
 public:
  explicit CurvatureSum(const Sample& sample);

  // Blocks must come in the sample's order.
  void add(const Block& block, const Matrix& p, const Matrix& q);
  Matrix finish();

 private:
  void begin_pattern(const Block& block);
  void to_sources(const Block& block, const Matrix& by_cell, Matrix& by_source) const;
  void flush();
  void scatter(const Eigen::MatrixXi& first, const Eigen::MatrixXi& second, double factor);

  const Sample& sample_;
  const Block* example_ = nullptr;
  Index source_pairs_ = 0, columns_ = 0;
  // A row for each pair of sources within each kernel, and a column for each pair of members.
  Matrix left_, right_;
  Matrix p_sources_, q_sources_, times_kernel_, traces_, sum_;
};

// Inner products of the moments' effects on the covariances. The moments are identified exactly
// when this matrix has full rank.
Matrix moment_overlap(const Sample& sample);

}  // namespace heritwin::sem

#endif
