#ifndef HERITWIN_SCAN_LIMITS_H
#define HERITWIN_SCAN_LIMITS_H

#include <optional>
#include <vector>

#include "scan/job.h"

namespace heritwin::scan {

// Writes the share's gradient, times its whole.
void set_direction(const Share& share, const Vector& variances, Vector& direction);

// Profile-likelihood limits of the shares of one trait's variance. A limit is the furthest that a
// share can go while the deviance stays below a ceiling. A share is a ratio of two sums, so each
// step pushes the part less the present share of the whole (Dinkelbach 1967) as far as the
// deviance's quadratic model and the bounds allow. That takes about four evaluations, where the
// general profile takes dozens.
class ShareLimits {
 public:
  explicit ShareLimits(Likelihood& likelihood);

  // The lower and upper limit of each share, whose whole must not be able to vanish. `optimum` is
  // the point that was last evaluated. Nothing if a search has failed to settle.
  std::optional<Vector> find(const Point& optimum, Components free,
                             const std::vector<Share>& shares, double critical, bool robust);

 private:
  std::optional<double> find_limit(const Share& share, double sign, double ceiling);
  bool find_step(const Matrix& curvature, double room);
  bool try_face(const Matrix& curvature, double room, Components held);
  bool move();

  Likelihood& likelihood_;
  Components free_ = 0;
  Point point_;
  // What is pushed, the step, and that which a unit of pushing adds to it.
  Vector push_, step_, yield_, start_;
  bool reaches_ceiling_ = false;
};

}  // namespace heritwin::scan

#endif
