// Runs the core without R, and prints numbers that must be the same on every platform. It takes in
// what differs most between them: threads and exceptions, integer widths, the vector kernels and
// the mathematical library. tools/test-compilers.sh builds it and compares the lines.

#include <cstdio>
#include <stdexcept>
#include <vector>

#include "core/parallel.h"
#include "core/random.h"
#include "hlm/kernels/table.h"
#include "learn/forest.h"
#include "learn/ridge.h"
#include "mcmc/chain.h"
#include "scan/kernels/table.h"
#include "sem/estimator.h"
#include "sem/maximum.h"
#include "sem/rectangle.h"

// RcppParallel reports an unknown backend through R.
extern "C" void REprintf(const char* /*format*/, ...) {}

using namespace heritwin;

namespace {

void show(const char* const name, const double value) { std::printf("%s %.12g\n", name, value); }

Matrix normal_matrix(const Index rows, const Index columns, Random& random) {
  Matrix x(rows, columns);
  for (Index i = 0; i < x.size(); ++i) x(i) = random.normal();
  return x;
}

void run_threads() {
  std::vector<double> draws(16);
  run_tasks(draws.size(), {2, {}}, [&](const std::size_t task, Progress& /*progress*/) {
    draws[task] = Random(0xfedcba9876543210ULL, task).normal();
  });
  for (const double draw : draws) show("stream", draw);
  try {
    run_tasks(8, {2, {}}, [](const std::size_t task, Progress& /*progress*/) {
      if (task == 5) throw std::runtime_error("a task failed");
    });
  } catch (const std::runtime_error&) {
    show("exception", 1);
  }
}

// Pairs of twins, of which every other is MZ, with the kernels A, C and E.
sem::Design twin_design(const int pairs) {
  sem::Design design;
  for (const double genes : {1.0, 0.5}) {
    const Matrix additive = Matrix::Constant(2, 2, genes) + (1 - genes) * Matrix::Identity(2, 2);
    design.families.kernels.push_back({additive, Matrix::Ones(2, 2), Matrix::Identity(2, 2)});
  }
  for (int pair = 0; pair < pairs; ++pair) {
    design.families.first_row.push_back(2 * pair);
    design.families.pattern.push_back(pair % 2);
    design.families.weight.push_back(1);
    design.families.cluster.push_back(pair);
  }
  design.shape = design.families.pattern;
  design.basis = Matrix::Ones(Index{2} * pairs, 1);
  design.entries.emplace_back(1, sem::Design::Entry{0, 0});
  for (int k = 1; k <= 3; ++k) design.moments.emplace_back(Eigen::MatrixXi::Constant(1, 1, k));
  design.moment_count = 3;
  return design;
}

void fit_twins(Progress& progress) {
  constexpr int kPairs = 400;
  const sem::Design design = twin_design(kPairs);
  Random random(1, 0);
  Matrix y = 0.5 * normal_matrix(Index{2} * kPairs, 1, random);
  for (Index pair = 0; pair < kPairs; ++pair) {
    y.middleRows(2 * pair, 2).array() += 0.7 * random.normal();
    y.middleRows(2 * pair, 2 - pair % 2).array() += 0.5 * random.normal();
    if (pair % 2 == 1) y(2 * pair + 1) += 0.5 * random.normal();
  }
  const Matrix x = Matrix::Ones(y.rows(), 1);
  const Matrix no_errors;
  const sem::Sample sample(design, {y, x, no_errors, {}, {}});
  const sem::Terms terms(sample, {}, progress);

  sem::Tape tape;
  std::vector<int> variances;
  std::vector<sem::IntMatrix> bounded;
  for (int k = 0; k < 3; ++k) {
    variances.push_back(tape.add(sem::Operation::parameter, k));
    bounded.emplace_back(sem::IntMatrix::Constant(1, 1, k));
  }
  const sem::Structure structure{{tape, variances}, sem::Bounds(bounded), {}, {}, kPairs};
  const Vector start = Vector::Constant(3, 0.3);
  const auto likelihood = sem::family_likelihood(terms, std::nullopt, progress);
  const sem::Point optimum =
      sem::maximise_likelihood({*likelihood, structure, progress}, {start, Matrix(3, 0), start});
  show("converged", static_cast<double>(optimum.converged));
  show("deviance", optimum.fit.deviance);
  for (Index k = 0; k < 3; ++k) show("variance", optimum.parameters[k]);
}

void integrate_liabilities() {
  sem::Rectangle rectangle;
  rectangle.lower = {-1, 0, 0.5, -2};
  rectangle.upper = {1, 2, 3, 0};
  for (int i = 0; i < sem::kMaxRectangle; ++i) {
    rectangle.correlation[i].fill(0.4);
    rectangle.correlation[i][i] = 1;
  }
  for (rectangle.size = 1; rectangle.size <= sem::kMaxRectangle; ++rectangle.size) {
    sem::Rectangle slopes;
    show("probability", sem::Integrator().probability(rectangle, slopes));
    show("probability_slope", slopes.lower[0]);
  }
}

// The chain is short, since rounding errors grow along it.
void sample_posterior(Progress& progress) {
  const mcmc::Target target = [](const Vector& x, Vector& gradient) {
    gradient = -x.array() - 0.2 * x.sum();
    return x.dot(gradient) / 2;
  };
  mcmc::Settings settings;
  settings.warmup = 10;
  settings.draws = 5;
  Random random(2, 0);
  mcmc::run_chain(target, Vector::Ones(3), {Matrix::Identity(2, 2), Vector::Ones(1)}, settings,
                  random, progress,
                  [](int /*index*/, const mcmc::Draw& draw) { show("draw", draw.log_density); });
}

// Eight cells of four trials, from an address that no vector is aligned to.
void evaluate_densities() {
  Random random(3, 0);
  const Matrix inputs = 0.3 * normal_matrix(1 + 9 * hlm::kLanes, 1, random);
  const Vector counts = Vector::Constant(hlm::kLanes, 4);
  const int trial_start[] = {0, 4};
  const auto slot = [&](const Index k) { return inputs.data() + 1 + k * hlm::kLanes; };
  Matrix results(hlm::kLanes, 4);
  hlm::CellSlots cells{};
  cells.slots = 1;
  for (int k = 0; k < 3; ++k) {
    cells.eta[k] = slot(k);
    cells.slope[k] = results.col(k).data();
  }
  cells.value = results.col(3).data();
  cells.count = counts.data();
  cells.statistic[0] = slot(3);
  cells.statistic[1] = slot(4);
  cells.trial_start = trial_start;
  cells.trials = slot(5);
  for (const auto density : {hlm::chosen_kernels().student, hlm::chosen_kernels().exgaussian}) {
    density(cells);
    for (Index k = 0; k < results.cols(); ++k) show("density", results.col(k).sum());
  }
}

void scan_columns() {
  Random random(4, 0);
  const Matrix values = normal_matrix(101, 6, random);
  Vector dots = Vector::Zero(5);
  scan::chosen_kernels().add_dots({values.data(), 101, 101, 5}, values.col(5).data(), dots.data());
  for (Index k = 0; k < dots.size(); ++k) show("dot", dots[k]);
  double range[2];
  scan::chosen_kernels().find_range(values.data(), values.size(), range);
  show("range", range[1] - range[0]);
}

void classify_pairs(Progress& progress) {
  constexpr int kPairs = 120;
  constexpr int kFeatures = 9;
  Random random(5, 0);
  Matrix x = normal_matrix(kPairs, kFeatures, random);
  learn::Labels labels;
  std::vector<int> family;
  for (int pair = 0; pair < kPairs; ++pair) {
    labels.push_back(pair % 2);
    family.push_back(pair);
    x(pair, 0) += pair % 2;
  }
  const learn::Protocol protocol = learn::Protocol::holdout;
  const learn::Split split = learn::draw_split(labels, family, protocol, 0.25, random);
  const learn::RidgeFit ridge =
      learn::fit_ridge(x, labels, split.train, {0.1, 10, 1000}, protocol, progress);
  for (Index k = 0; k < kFeatures; ++k) show("ridge", ridge.weights[k]);
  const learn::ForestFit forest = learn::fit_forest({x.data(), kPairs, kFeatures}, labels, split,
                                                    {20, {4, 3}}, random, progress);
  for (const double importance : forest.importance) show("forest", importance);
}

}  // namespace

int main() {
  run_threads();
  // As in the package, the work is done off the main thread, whose stack is aligned differently.
  run_tasks(1, {}, [](std::size_t /*task*/, Progress& progress) {
    fit_twins(progress);
    integrate_liabilities();
    sample_posterior(progress);
    evaluate_densities();
    scan_columns();
    classify_pairs(progress);
  });
}
