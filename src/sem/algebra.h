#ifndef HERITWIN_SEM_ALGEBRA_H
#define HERITWIN_SEM_ALGEBRA_H

#include <cstdint>
#include <vector>

#include "sem/likelihood.h"

namespace heritwin::sem {

// In the order of algebra_operations in R. The exponent of a power is a constant. An orthant is the
// chance that two standard normals with the correlation `right` are both below `left`.
// Only the engine uses `compress`: see Formula::compressed_beyond().
enum class Operation {
  constant,
  parameter,
  product,
  power,
  exp,
  log,
  normal_cdf,
  orthant,
  compress
};

// Arithmetic on a model's parameters. Each node is a constant, a parameter, or the sum of one
// operation over pairs of earlier nodes.
struct Tape {
  struct Pair {
    int left, right;
  };
  struct Node {
    Operation operation;
    double value;  // of a constant, or the number of a parameter
    std::vector<Pair> pairs;
  };

  int add(const Operation operation, const double value, std::vector<Pair> pairs = {}) {
    nodes.push_back({operation, value, std::move(pairs)});
    return static_cast<int>(nodes.size()) - 1;
  }

  std::vector<Node> nodes;
};

// Some nodes of a tape, as differentiable functions of the parameters.
class Formula {
 public:
  Formula(const Tape& tape, const std::vector<int>& outputs);

  Vector values(const Vector& parameters) const;
  double value(const Vector& parameters) const { return values(parameters)[0]; }
  // The gradient of the first output.
  Vector slope(const Vector& parameters) const;
  // The chain rule: `outer` has derivatives by the outputs, and `inner` gains those by the
  // parameters. It gains a curvature only if it has one.
  void add_pull_back(const Vector& parameters, const Vector& outer_gradient,
                     const Matrix& outer_curvature, Evaluation& inner) const;
  // The numbers of the parameters that it uses.
  const std::vector<int>& inputs() const { return inputs_; }
  bool is_linear() const;
  // Whether the first output stays as it is around this point, as E's share does in an E model.
  bool is_constant(const Vector& parameters) const;
  // A hash of the first output's arithmetic, which is the same wherever on a tape that stands.
  std::uint64_t fingerprint() const;
  // The first factor of the first output, which is a product or a ratio.
  Formula numerator() const;
  // The first output, unchanged within `bound` of zero, and smoothly held within twice that.
  Formula compressed_beyond(double bound) const;

 private:
  struct Pair {
    int node, left, right;
  };

  Tape as_tape() const;
  void list_dependencies();
  Vector node_values(const Vector& parameters) const;
  Vector node_slopes(const Vector& values) const;
  Vector adjoints(const Vector& values, const Vector& outer_gradient) const;
  void add_outer_curvature(const Vector& slopes, const Matrix& outer, Matrix& inner) const;
  void add_own_curvature(const Vector& values, const Vector& slopes, const Vector& adjoints,
                         Matrix& inner) const;

  std::vector<Operation> operations_;
  Vector constants_;
  std::vector<Pair> pairs_;  // in the order of their nodes
  std::vector<int> outputs_;
  // For each parameter that is used, its node and its number.
  std::vector<int> input_nodes_, inputs_;
  // Node i depends on the inputs listed from first_dependency_[i] to first_dependency_[i + 1].
  std::vector<int> first_dependency_, dependencies_;
};

}  // namespace heritwin::sem

#endif
