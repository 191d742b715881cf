#ifndef HERITWIN_LEARN_KERNELS_TABLE_H
#define HERITWIN_LEARN_KERNELS_TABLE_H

#include <cstddef>
#include <cstdint>

// The loops that are compiled once for each set of vector instructions.
namespace heritwin::learn {

// A column-major matrix whose columns lie `stride` numbers apart.
struct Strided {
  const double* values;
  std::ptrdiff_t stride;
};

// The fewest rows that multiply() takes.
constexpr int kProductRows = 32;

struct Nearness {
  double least;
  int within;
};

// A sweep finds the best cut of one feature for this many nodes at once.
constexpr int kSweepLanes = 16;

// One pair, in rising order of the feature. Its weight in each node is a byte of that lane's word.
// Words read from `offset` and masked have it in their low half if it is DZ, and else in the high.
struct SweepStep {
  std::uint32_t offset;
  std::uint32_t mask;
  // The first cut that has the pair on its left.
  std::uint32_t cut;
};

// Weights are words with DZ in the low half and MZ in the high. `total` is given, and the rest is
// of each lane's best cut.
struct SweepLanes {
  std::int32_t total[kSweepLanes];
  std::int32_t left[kSweepLanes];
  std::int32_t cut[kSweepLanes];
  float score[kSweepLanes];
};

// The ranks of a node's pairs that are nearest to a cut.
struct Flanks {
  int below;
  int above;
};

struct KernelTable {
  // product = left * right, where left is rows x depth. The product's columns are adjacent.
  void (*multiply)(Strided left, Strided right, int rows, int depth, int columns, double* product);
  // The least of the values, and how many are at most `limit`.
  Nearness (*nearness)(const double* values, int count, double limit);
  // Deals each lane's row of `width` bytes, a multiple of 16, into `words`, four bytes at a time.
  void (*interleave)(const std::uint8_t* const* rows, int width, std::uint32_t* words);
  // `lefts` has room for a word per lane and cut.
  void (*sweep)(const SweepStep* steps, int count, const std::uint8_t* weights, std::int32_t* lefts,
                SweepLanes& lanes);
  // Moves the weights of the pairs that rank above `last` from the row `left` to the row `right`.
  Flanks (*divide_row)(const std::int16_t* ranks, int last, int width, std::uint8_t* left,
                       std::uint8_t* right);
  // One step of a recurrence: column = next - factor * column. Adds its squares over `pivot` to
  // `leverage`, and takes its projection of `y` from `residual`.
  void (*add_direction)(const double* next, double factor, double pivot, const double* y, int size,
                        double* column, double* leverage, double* residual);
};

const KernelTable& portable_kernels();
const KernelTable& avx2_kernels();
const KernelTable& avx512_kernels();

// The widest that usable_instructions() allows.
const KernelTable& kernels();

}  // namespace heritwin::learn

#endif
