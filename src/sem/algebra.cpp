#include "sem/algebra.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "sem/rectangle.h"

namespace heritwin::sem {
namespace {

// An operation's value, and its first and second derivatives by its two arguments.
struct Local {
  double value = 0, left = 0, right = 0, left_left = 0, left_right = 0, right_right = 0;
};

Local orthant(const double limit, const double correlation) {
  const double r = std::clamp(correlation, -1 + 1e-9, 1 - 1e-9);
  const Rectangle box{2, {-kInfinity, -kInfinity}, {limit, limit}, {{{1, r}, {r, 1}}}};
  Rectangle slopes;
  const double value = Integrator().probability(box, slopes);
  const double by_limit = 2 * slopes.upper[0];
  const double density = slopes.correlation[0][1];
  const double ratio = limit / (1 + r);
  return {value,
          by_limit,
          density,
          2 * (1 - r) * density - limit * by_limit,
          -2 * ratio * density,
          (ratio * ratio + r / (1 - r * r)) * density};
}

Local compress(const double x, const double bound) {
  if (std::abs(x) <= bound) return {x, 1};
  const double ratio = bound / x;
  return {std::copysign(2 * bound, x) - bound * ratio, ratio * ratio, 0, -2 * ratio * ratio / x};
}

// Nearly every power divides, or divides by a root, and std::pow() is slow.
Local power(const double x, const double y) {
  if (x > 0 && (y == -1 || std::abs(y) == 0.5)) {
    const double inverse = 1 / x;
    const double value = y == -1 ? inverse : std::sqrt(y < 0 ? inverse : x);
    return {value, y * value * inverse, 0, y * (y - 1) * value * inverse * inverse};
  }
  return {std::pow(x, y), y * std::pow(x, y - 1), 0, y * (y - 1) * std::pow(x, y - 2)};
}

Local apply_function(const Operation operation, const double x, const double y) {
  if (operation == Operation::power) return power(x, y);
  if (operation == Operation::exp) return {std::exp(x), std::exp(x), 0, std::exp(x)};
  if (operation == Operation::log) return {std::log(x), 1 / x, 0, -1 / (x * x)};
  if (operation == Operation::orthant) return orthant(x, y);
  if (operation == Operation::compress) return compress(x, y);
  const double density = std::exp(-0.5 * (x * x + kLogTwoPi));
  return {0.5 * std::erfc(-x * std::sqrt(0.5)), density, 0, -x * density};
}

inline Local apply(const Operation operation, const double x, const double y) {
  return operation == Operation::product ? Local{x * y, y, x, 0, 1, 0}
                                         : apply_function(operation, x, y);
}

// The nodes that the outputs need, each with its place among them.
std::map<int, int> needed_nodes(const Tape& tape, std::vector<int> waiting) {
  std::map<int, int> places;
  while (!waiting.empty()) {
    const int node = waiting.back();
    waiting.pop_back();
    if (!places.try_emplace(node).second) continue;
    for (const auto& [left, right] : tape.nodes.at(node).pairs) {
      waiting.insert(waiting.end(), {left, right});
    }
  }
  int count = 0;
  for (auto& entry : places) entry.second = count++;
  return places;
}

// The finaliser of SplitMix64, on a running hash and a further number.
std::uint64_t mixed(std::uint64_t hash, const std::uint64_t number) {
  hash = hash * 0x9E3779B97F4A7C15U + number + 1;
  hash = (hash ^ hash >> 30U) * 0xBF58476D1CE4E5B9U;
  hash = (hash ^ hash >> 27U) * 0x94D049BB133111EBU;
  return hash ^ hash >> 31U;
}

}  // namespace

Formula::Formula(const Tape& tape, const std::vector<int>& outputs) {
  const std::map<int, int> places = needed_nodes(tape, outputs);
  constants_.setZero(static_cast<Index>(places.size()));
  for (const auto& [number, place] : places) {
    const Tape::Node& node = tape.nodes[number];
    operations_.push_back(node.operation);
    if (node.operation == Operation::constant) constants_[place] = node.value;
    if (node.operation == Operation::parameter) {
      input_nodes_.push_back(place);
      inputs_.push_back(static_cast<int>(node.value));
    }
    for (const auto& [left, right] : node.pairs) {
      pairs_.push_back({place, places.at(left), places.at(right)});
    }
  }
  for (const int output : outputs) outputs_.push_back(places.at(output));
  list_dependencies();
}

Tape Formula::as_tape() const {
  Tape tape;
  for (Index i = 0; i < constants_.size(); ++i) tape.add(operations_[i], constants_[i]);
  for (std::size_t i = 0; i < inputs_.size(); ++i) tape.nodes[input_nodes_[i]].value = inputs_[i];
  for (const auto& [node, left, right] : pairs_) tape.nodes[node].pairs.push_back({left, right});
  return tape;
}

std::uint64_t Formula::fingerprint() const {
  std::vector<std::uint64_t> hashes;
  for (const auto& [operation, value, pairs] : as_tape().nodes) {
    std::uint64_t hash = 0;
    std::memcpy(&hash, &value, sizeof hash);
    hash = mixed(mixed(0, hash), static_cast<std::uint64_t>(operation));
    for (const auto& [left, right] : pairs) hash = mixed(mixed(hash, hashes[left]), hashes[right]);
    hashes.push_back(hash);
  }
  return hashes[outputs_.front()];
}

Formula Formula::numerator() const {
  const Tape tape = as_tape();
  const Tape::Node& top = tape.nodes[outputs_.front()];
  if (top.operation != Operation::product || top.pairs.size() != 1) return *this;
  return {tape, {top.pairs.front().left}};
}

Formula Formula::compressed_beyond(const double bound) const {
  Tape tape = as_tape();
  const int limit = tape.add(Operation::constant, bound);
  const int compressed = tape.add(Operation::compress, 0, {{outputs_.front(), limit}});
  return {tape, {compressed}};
}

void Formula::list_dependencies() {
  std::vector<int> last_listed_for(inputs_.size(), -1);
  auto pair = pairs_.begin();
  int inputs = 0;
  first_dependency_.push_back(0);
  for (int node = 0; node < static_cast<int>(operations_.size()); ++node) {
    if (operations_[node] == Operation::parameter) dependencies_.push_back(inputs++);
    for (; pair != pairs_.end() && pair->node == node; ++pair) {
      for (const int argument : {pair->left, pair->right}) {
        for (int at = first_dependency_[argument]; at < first_dependency_[argument + 1]; ++at) {
          const int input = dependencies_[at];
          if (std::exchange(last_listed_for[input], node) != node) dependencies_.push_back(input);
        }
      }
    }
    first_dependency_.push_back(static_cast<int>(dependencies_.size()));
  }
}

bool Formula::is_linear() const {
  const auto is_fixed = [&](const int node) {
    return first_dependency_[node] == first_dependency_[node + 1];
  };
  return std::all_of(pairs_.begin(), pairs_.end(), [&](const Pair& pair) {
    return operations_[pair.node] == Operation::product
               ? is_fixed(pair.left) || is_fixed(pair.right)
               : is_fixed(pair.node);
  });
}

Vector Formula::node_values(const Vector& parameters) const {
  Vector values = constants_;
  for (std::size_t i = 0; i < inputs_.size(); ++i) values[input_nodes_[i]] = parameters[inputs_[i]];
  for (const auto& [node, left, right] : pairs_) {
    values[node] += apply(operations_[node], values[left], values[right]).value;
  }
  return values;
}

Vector Formula::values(const Vector& parameters) const {
  const Vector all = node_values(parameters);
  Vector result(outputs_.size());
  for (Index i = 0; i < result.size(); ++i) result[i] = all[outputs_[i]];
  return result;
}

// Forward mode: every node's derivatives, in the order of `dependencies_`.
Vector Formula::node_slopes(const Vector& values) const {
  Vector slopes = Vector::Ones(static_cast<Index>(dependencies_.size()));
  Vector sum = Vector::Zero(static_cast<Index>(inputs_.size()));
  const auto add = [&](const int argument, const double factor) {
    for (int at = first_dependency_[argument]; at < first_dependency_[argument + 1]; ++at) {
      sum[dependencies_[at]] += factor * slopes[at];
    }
  };
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    const auto& [node, left, right] = pairs_[i];
    const Local local = apply(operations_[node], values[left], values[right]);
    add(left, local.left);
    add(right, local.right);
    if (i + 1 < pairs_.size() && pairs_[i + 1].node == node) continue;
    for (int at = first_dependency_[node]; at < first_dependency_[node + 1]; ++at) {
      slopes[at] = std::exchange(sum[dependencies_[at]], 0);
    }
  }
  return slopes;
}

// Reverse mode: the outer function's derivative by every node.
Vector Formula::adjoints(const Vector& values, const Vector& outer_gradient) const {
  Vector result = Vector::Zero(values.size());
  for (Index i = 0; i < outer_gradient.size(); ++i) result[outputs_[i]] += outer_gradient[i];
  for (auto pair = pairs_.rbegin(); pair != pairs_.rend(); ++pair) {
    const auto& [node, left, right] = *pair;
    const Local local = apply(operations_[node], values[left], values[right]);
    result[left] += result[node] * local.left;
    result[right] += result[node] * local.right;
  }
  return result;
}

// J' outer J, for the sparse Jacobian J and a symmetric `outer`.
void Formula::add_outer_curvature(const Vector& slopes, const Matrix& outer, Matrix& inner) const {
  struct Entry {
    int output, input, parameter;
    double slope;
  };
  std::vector<Entry> entries;
  for (int i = 0; i < outer.cols(); ++i) {
    for (int at = first_dependency_[outputs_[i]]; at < first_dependency_[outputs_[i] + 1]; ++at) {
      entries.push_back({i, dependencies_[at], inputs_[dependencies_[at]], slopes[at]});
    }
  }
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.input < b.input; });
  Vector half(outer.rows());
  for (auto right = entries.begin(); right != entries.end();) {
    const auto first = right;
    for (half.setZero(); right != entries.end() && right->input == first->input; ++right) {
      half += right->slope * outer.col(right->output);
    }
    for (auto left = first; left != entries.end();) {
      const int parameter = left->parameter;
      double sum = 0;
      for (const int input = left->input; left != entries.end() && left->input == input; ++left) {
        sum += left->slope * half[left->output];
      }
      inner(parameter, first->parameter) += sum;
      if (left > right) inner(first->parameter, parameter) += sum;
    }
  }
}

void Formula::add_own_curvature(const Vector& values, const Vector& slopes, const Vector& adjoints,
                                Matrix& inner) const {
  const auto add = [&](const int a, const int b, const double factor) {
    if (factor == 0) return;
    for (int j = first_dependency_[b]; j < first_dependency_[b + 1]; ++j) {
      for (int i = first_dependency_[a]; i < first_dependency_[a + 1]; ++i) {
        inner(inputs_[dependencies_[i]], inputs_[dependencies_[j]]) +=
            factor * slopes[i] * slopes[j];
      }
    }
  };
  for (const auto& [node, left, right] : pairs_) {
    const Local local = apply(operations_[node], values[left], values[right]);
    add(left, left, adjoints[node] * local.left_left);
    add(left, right, adjoints[node] * local.left_right);
    add(right, left, adjoints[node] * local.left_right);
    add(right, right, adjoints[node] * local.right_right);
  }
}

void Formula::add_pull_back(const Vector& parameters, const Vector& outer_gradient,
                            const Matrix& outer_curvature, Evaluation& inner) const {
  const Vector values = node_values(parameters);
  const Vector by_node = adjoints(values, outer_gradient);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    inner.gradient[inputs_[i]] += by_node[input_nodes_[i]];
  }
  if (inner.curvature.size() == 0) return;
  const Vector slopes = node_slopes(values);
  add_outer_curvature(slopes, outer_curvature, inner.curvature);
  add_own_curvature(values, slopes, by_node, inner.curvature);
}

Vector Formula::slope(const Vector& parameters) const {
  Evaluation result{0, Vector::Zero(parameters.size()), {}};
  add_pull_back(parameters, Vector::Ones(1), {}, result);
  return result.gradient;
}

bool Formula::is_constant(const Vector& parameters) const {
  Vector moved = parameters;
  for (Index i = 0; i < moved.size(); ++i) moved[i] += 0.01 * (2 + std::sin(i));
  return std::abs(value(moved) - value(parameters)) < 1e-13;
}

}  // namespace heritwin::sem
