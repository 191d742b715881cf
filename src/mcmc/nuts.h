#ifndef HERITWIN_MCMC_NUTS_H
#define HERITWIN_MCMC_NUTS_H

#include <vector>

#include "core/random.h"
#include "mcmc/target.h"

namespace heritwin::mcmc {

struct Point {
  Vector position;
  Vector gradient;
  double log_density = 0;
};

struct Transition {
  double acceptance = 0;  // Averaged over the trajectory.
  double energy = 0;
  int depth = 0;
  int leapfrogs = 0;
  bool divergent = false;
};

// The no-U-turn sampler with multinomial sampling of the trajectory and a unit metric. Its buffers
// are reused, so a transition allocates nothing.
class Nuts {
 public:
  Nuts(Target target, int max_depth, Random& random);
  // The step is an angle, below pi: on a standard normal target, 2 pi is one orbit.
  Transition advance(Point& point, double step_size);

 private:
  struct Edge {
    Point point;
    Vector momentum;
  };
  // A stretch of trajectory, in the order in which it was built.
  struct Span {
    Vector first_momentum;
    Vector last_momentum;
    Vector momentum_sum;
    double log_weight = 0;
    Point chosen;
    double chosen_energy = 0;
    void reset(const Edge& edge, double energy, double start_energy);
  };

  bool build(int depth, double step, Edge& edge, Span& span);
  bool leapfrog(double step, Edge& edge, Span& span);
  bool join(Span& span, Span& extension, bool favour_extension);

  Target target_;
  Random& random_;
  std::vector<Span> spans_;
  Span whole_;
  Edge front_;
  Edge back_;
  double start_energy_ = 0;
  Transition transition_;
};

}  // namespace heritwin::mcmc

#endif
