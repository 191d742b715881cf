#ifndef HERITWIN_HLM_MODEL_H
#define HERITWIN_HLM_MODEL_H

// A model is a list of responses, each with a family, and a predictor for each of that family's
// parameters. Predictors draw on one vector of `values`, and on one latent vector per unit. A unit
// is a person, or one occasion of a person.

#include <memory>
#include <string>
#include <vector>

#include "core/families.h"
#include "hlm/lanes.h"
#include "hlm/prior.h"
#include "hlm/shift.h"

namespace heritwin::sem {
class Formula;
}

namespace heritwin::hlm {

// A cell's parameter, on its link scale, is fixed * (linked values) + z * (its unit's effects).
struct Predictor {
  Sparse fixed;
  Matrix z;  // Without columns, the parameter has no latent effects.
  int first_effect = 0;
  double held = 0;  // The parameter itself, if it has neither values nor effects.
};

// A cell is the trials of one unit that share all their predictors. Cells are sorted by unit, and
// units by family.
struct Response {
  std::string density;
  std::vector<Predictor> predictors;  // The mean first.
  std::vector<int> unit;
  std::vector<int> level;        // Cells of one level have the same residual SD.
  std::vector<int> trial_start;  // Cell c has trials [trial_start[c], trial_start[c + 1]).
  Vector y;
  Vector second;   // Per trial: its attempts, its decision, or the response before it.
  Vector squares;  // Where y is a cell's mean, the squared deviations of its trials.

  Vector count;
  Vector weight;          // A trial's variance is sigma^2 / weight.
  Vector carried;         // If known, the part of the trial before that is taken off each trial.
  Vector lower, upper;    // The response window, infinite where there is none.
  Vector floor, ceiling;  // What is known of a censored cell's trials. Otherwise both infinite.

  int shift = -1;  // The value that is the shift of a shifted log-normal.
  ShiftFrame frame;

  Index cells() const { return count.size(); }
  auto of_cell(const Vector& per_trial, const Index c) const {
    return per_trial.segment(trial_start[c], trial_start[c + 1] - trial_start[c]);
  }
};

// Which values make up a covariance matrix. The correlations run row by row.
struct Covariance {
  std::vector<int> sds;
  std::vector<int> correlations;
  double lkj = 1;
};

// Each effect of a unit is a weighted sum of sources, one for each term: a constant, and then any
// moderators. The sources of a family's units have covariance sum_k kernels[k] (x) component k,
// where each unit takes its own group's rows of the component. Those run by group, effect and term.
struct Sources {
  struct Entry {
    int component, row, column;
  };
  std::shared_ptr<const sem::Formula> entries_of;  // A function of the natural values.
  std::vector<Entry> entries;                      // Of the lower triangles, if not always zero.
  std::vector<Covariance> correlated;              // The correlation matrices among the values.
  std::vector<int> response;  // Per row of a component, whose frame it is relative to, or -1.
  std::vector<int> group;     // Per unit.
  Matrix weights;             // Terms by units.

  Index rows() const { return static_cast<Index>(response.size()); }
  Index terms() const { return weights.rows(); }
};

// The effects of items or sites, which are values: those of one level are adjacent.
struct CrossedTerm {
  Covariance covariance;
  int first = 0;
  int levels = 0;
  // Householder vectors that turn the first levels into what the fixed effects could absorb.
  Matrix reflections;
};

struct Parameter {
  double lower = 0;
  double upper = 0;
  Link link = Link::kIdentity;  // A logarithm is that of the distance from `lower`.
  int response = -1;            // Whose frame it is relative to, if it has that response's units.
  double constant = 0;          // Its part in the coefficients that give a column of ones.
  int smooth_sd = -1;           // For a penalised coefficient, the value that is its SD.
  double start = 0;
  double noise = 0;  // For an SD, the settings of its transform.
  double resolution = 0;
};

// What add_mean_shares() takes.
struct PooledShares {
  std::vector<std::vector<int>> sds;  // Per component, the positions of its effects' SDs, if any.
  Matrix weights;                     // Pools by effects. Each row sums to 1.
  Vector powers;
};

struct Model {
  std::vector<Response> responses;
  Families families;  // Of units.
  Index effects = 0;
  Sources sources;
  std::vector<CrossedTerm> crossed;

  // The values are the parameters, and then the crossed effects.
  std::vector<Parameter> parameters;
  Index first_coefficient = 0;  // Those of the means are adjacent, with the penalised ones last.
  Index coefficients = 0;
  Sparse prior_map;  // Each prior is on a row of this times the values.
  std::vector<Prior> priors;
  PooledShares pooled;

  bool conjugate = false;  // Whether the latent effects integrate out in closed form.
  double tempering = 1;    // What divides a conjugate model's log-likelihood.
  // The value that each coordinate stands for. The sampler's metric is dense for the first few.
  std::vector<int> order;
  Index dense = 0;

  Index parameter_count() const { return static_cast<Index>(parameters.size()); }
  Index values() const { return static_cast<Index>(order.size()); }
  Index sources_per_unit() const { return effects * sources.terms(); }
  Index units() const { return families.first_row.back() + families.members(families.size() - 1); }
};

}  // namespace heritwin::hlm

#endif
