#ifndef HERITWIN_HLM_VALUES_H
#define HERITWIN_HLM_VALUES_H

// Values come in three forms. R sees the natural ones. The sampler's blocks give them relative to
// each response's frame. Predictors take those on their link scales.

#include <vector>

#include "hlm/model.h"

namespace heritwin::hlm {

// What a likelihood depends on. Its gradient has the same shape.
struct Parameters {
  Vector linked;
  std::vector<Matrix> covariance;  // Per component, of the sources, relative to their frames.

  void set_zero() {
    linked.setZero();
    for (Matrix& component : covariance) component.setZero();
  }
};

// Writes the matrix into the rows and columns `positions` of `matrix`. Its reverse adds to the
// gradient of the values, and needs no symmetry of the matrix's.
void fill_covariance(const Covariance& covariance, const Vector& values,
                     const std::vector<int>& positions, Matrix& matrix);
void reverse_covariance(const Covariance& covariance, const Vector& values,
                        const std::vector<int>& positions, const Matrix& by_matrix,
                        Vector& by_value);

void link_values(const Model& model, const Vector& relative, Parameters& at);
void reverse_links(const Model& model, const Vector& relative, const Parameters& gradient,
                   Vector& by_relative);

// The frame of each response, at the shifts among some values.
class Frames {
 public:
  explicit Frames(const Model& model);
  void move_to(const Vector& values);

  Vector to_relative(const Vector& natural) const;
  // Returns the log Jacobian of the values whose priors are on the natural form.
  double to_natural(const Vector& relative, Vector& natural) const;
  // Adds to `by_relative` the gradient of that, and of a function of the natural values and of the
  // logarithms of the frames' scales.
  void reverse(const Vector& relative, const Vector& by_natural, const Vector& by_log_scale,
               Vector& by_relative) const;
  // Multiplies each unit's latent effects by their scales to this power.
  void scale_effects(double power, Vector& effects) const;
  double scale_of(int response) const { return response < 0 ? 1 : frames_[response].scale.value; }

 private:
  const Model* model_;
  std::vector<Frame> frames_;
  std::vector<int> response_;  // Per value, its response if that has a shift, or else -1.
  Vector constant_;
  std::vector<double> with_prior_;  // Per response, how many values its Jacobian counts.
};

// Sets the components. The reverse adds to the two gradients that Frames::reverse() takes.
void fill_components(const Model& model, const Frames& frames, const Vector& natural,
                     Parameters& at);
void reverse_components(const Model& model, const Frames& frames, const Vector& natural,
                        const Parameters& at, const Parameters& gradient, Vector& by_natural,
                        Vector& by_log_scale);

// Moves the frames to these values, and sets all that a likelihood depends on.
void set_parameters(const Model& model, const Vector& natural, Frames& frames, Parameters& at);

}  // namespace heritwin::hlm

#endif
