#ifndef HERITWIN_HLM_KERNELS_TABLE_H
#define HERITWIN_HLM_KERNELS_TABLE_H

// The inner loops, compiled once per set of vector instructions.
//
// A family's matrices are too small to vectorise, so the same step is taken for eight families, or
// eight cells, at once: one in each lane. A slot is those eight numbers, and every array of doubles
// here is one of slots unless it says otherwise.

namespace heritwin::hlm {

constexpr int kLanes = 8;
constexpr int kMaxPredictors = 5;

// A tall matrix, as the columns that are not zero throughout each slot of its rows.
struct DesignSlots {
  int slots;
  int columns;
  const int* start;
  const int* column;
  const double* values;
};

// Families whose observations have the same layout, a batch of eight after another.
struct MarginalBatches {
  int batches;
  int count;                 // Observations in a family.
  int width;                 // Sources in an observation.
  int size;                  // Sources in a family.
  const int* first;          // Per observation, its first source.
  const double* covariance;  // Of the sources: a plain matrix, like its gradient.
  const double* z;
  const double* weight;  // Per batch: how many families each lane stands for.
  double* residual;      // Replaced by V^-1 times itself.
  double* noise;         // Each observation's variance, replaced by twice its gradient.
  double* covariance_gradient;
  double* scratch;  // count (count + 5) + size (size + 1) slots.
};

// The state of Conditional for the families of one pattern, a batch after another.
struct ConditionalBatches {
  int batches;
  int size;              // Latent effects in a family.
  int effects;           // Latent effects in a member.
  bool personal;         // Whether each family has its own C.
  const double* factor;  // C: a plain matrix or, if personal, a matrix of slots per batch.
  const int* offset;     // Per lane, the family's first effect in plain vectors, or -1 for none.
  const int* family;
  const double* precision;  // Lambda, a row of its block per effect.
  double* state;            // size (2 size + 4) + 1 slots per batch.
  double* scratch;          // size (2 size + 4) slots.
};

// The same families, where their members' weights on the sources give each its own C.
struct PersonalBatches {
  int batches;
  int size;
  int effects;
  int terms;
  const double* weights;  // Per member, a slot per term.
  double* factor;
  double* factor_gradient;  // Laid out as the factor is. The reverse step overwrites it.
  double* scratch;          // (size terms)^2 slots.
};

// Cells, with a value of each predictor on its link scale.
struct CellSlots {
  int slots;
  const double* eta[kMaxPredictors];
  double* slope[kMaxPredictors];
  double* value;
  const double* count;
  const double* statistic[2];
  const int* trial_start;  // Per slot. Each cell's trials run down its lane.
  const double* trials;
};

struct KernelTable {
  // `coefficients` and `result` are plain vectors. `totals` is a slot of scratch per column.
  void (*times)(const DesignSlots& x, const double* coefficients, double* product);
  void (*transposed_times)(const DesignSlots& x, const double* weights, double* totals,
                           double* result);
  // Each slot has seven coefficients. The slopes are multiplied by `scale`.
  void (*polynomials)(int slots, const double* coefficients, double t, double scale, double* values,
                      double* slopes);
  // Returns the log density, and adds to the covariance's gradient.
  double (*marginal)(const MarginalBatches& on);

  // The steps of Conditional, on plain vectors.
  void (*condition)(const ConditionalBatches& on, const double* pull);
  void (*place)(const ConditionalBatches& on, const double* z, double* effects,
                double* log_density);
  void (*reverse)(const ConditionalBatches& on, const double* effect_gradient, double* z_gradient,
                  double* pull_gradient, double* factor_gradient);
  // From the sources' covariance, a plain matrix, to each C. The reverse sets its gradient.
  void (*personal_factors)(const PersonalBatches& on, const double* covariance);
  void (*reverse_personal_factors)(const PersonalBatches& on, double* covariance_gradient);

  // Each sets the cells' values and slopes, and is described with its family in densities.cpp.
  using Density = void (*)(const CellSlots& cells);
  Density binomial, cumulative, student, exgaussian, wiener;
};

// The table for usable_instructions().
const KernelTable& chosen_kernels();
const KernelTable& avx2_kernels();
const KernelTable& avx512_kernels();

}  // namespace heritwin::hlm

#endif
