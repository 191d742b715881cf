#ifndef HERITWIN_HLM_EVIDENCE_H
#define HERITWIN_HLM_EVIDENCE_H

#include <vector>

#include "hlm/density.h"
#include "hlm/likelihood.h"

namespace heritwin::hlm {

// What one response says about the units' latent effects: exactly, and through a Gaussian stand-in
// for each cell. The stand-in is linear in every parameter of the cell, so the effects that it
// suggests follow a threshold or a residual SD as they follow the mean.
//
// Vectors of effects run unit by unit.
class Evidence {
 public:
  Evidence(const Response& response, Index effects);

  const std::vector<int>& unit_of_cells() const { return response_.unit; }

  void set_values(const Vector& linked);
  // Adds the stand-ins' slope at effects of zero.
  void add_pull(Vector& pull);
  void set_effects(const Vector& effects);
  // Each cell's exact log density. The second form adds its gradient, and returns the sum.
  const Lanes& log_densities();
  double add_gradient(Vector& by_effect);
  // Finishes that gradient for the linked values, given the one with respect to the pull.
  void reverse(const Vector& by_pull, Vector& by_linked);

  // Newton's method. The stand-ins are fitted at the cells' guesses, or else after a step toward
  // the last effects; that step returns whether it was too small to take.
  void start_at_guesses();
  bool step_toward_effects(double share);
  // Adds the stand-ins' precision to `blocks`. `follows` is whether they are to hold at other
  // values than the present ones.
  void fit_stand_ins(bool follows, Matrix& blocks);
  // The same in one step, for normal trials, which are their own stand-ins.
  void fit_exactly(Matrix& blocks);

 private:
  // A predictor that has latent effects.
  struct Latent {
    int predictor = 0;
    Lanes fixed, point, previous;  // Its part without effects; where the stand-in is fitted.
    Lanes pull;                    // The stand-in's slope is pull - sum_p curvature[p] eta[p].
    std::vector<Lanes> curvature;
  };
  const Lanes& without_effects(std::size_t predictor) const;
  void add_to_units(const Latent& latent, const Lanes& per_cell, Vector& per_unit) const;
  void add_from_units(const Latent& latent, const Vector& per_unit, Lanes& per_cell) const;
  void evaluate_at_points();
  void differentiate(int predictor, const Lanes& step);
  void fit_mean_curvature();
  void tame_curvature(Index c);
  void add_precision(Matrix& blocks) const;

  const Response& response_;
  Index effects_;
  bool at_guesses_ = false;
  Owned<Density> density_;
  std::vector<LaneDesign> designs_;
  std::vector<Latent> latents_;  // The mean first.
  std::vector<int> latent_of_;   // Per predictor, or -1.
  CellTerms cells_;
  Lanes work_;
  Eigen::ArrayXd least_value_;  // Per cell, the lowest log density that a step may reach.
};

}  // namespace heritwin::hlm

#endif
