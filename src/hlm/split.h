#ifndef HERITWIN_HLM_SPLIT_H
#define HERITWIN_HLM_SPLIT_H

#include <vector>

#include "core/random.h"
#include "hlm/kinship.h"

namespace heritwin::hlm {

// Divides latent effects among the components. A family's effects are b = F z, where z is standard
// normal and F holds the components' Cholesky factors side by side. By Matheron's rule, a draw of z
// given b is z + F'(F F')^-1 (b - F z), and a component's part is its own columns of F times that.
class Splitter {
 public:
  explicit Splitter(const Model& model);

  // Sets each of the `parts` to what one of the `sets` of components contributes to the `whole`.
  // Each family has its own of the `streams`.
  void split(const std::vector<Matrix>& components, const Vector& whole,
             std::vector<Random>& streams, const std::vector<std::vector<int>>& sets,
             std::vector<Vector>& parts);

 private:
  // Families with one pattern and the same moderators, which therefore share F.
  struct Alike {
    int pattern = 0;
    std::vector<int> families;
  };
  void set_sources(const Kinship& kinship, const std::vector<Matrix>& components);
  void factorise(int family);
  void condition(const Alike& alike, const Vector& whole);
  void scatter(const Alike& alike, const std::vector<int>& set, Vector& part);
  Index first_effect(int family) const;

  const Model& model_;
  std::vector<Kinship> kinships_;
  std::vector<Alike> alike_;  // Sorted by pattern.
  std::vector<Matrix> sources_, alone_;
  Matrix factor_, own_, total_;
  std::vector<Index> first_column_;  // Of each component in F, and then its end.
  Matrix z_, work_;                  // A row per family.
};

}  // namespace heritwin::hlm

#endif
