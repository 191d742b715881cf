#ifndef HERITWIN_LEARN_KERNELS_ALL_H
#define HERITWIN_LEARN_KERNELS_ALL_H

// The kernels of table.h, for registers of HERITWIN_REGISTER_BYTES. See core/lane.h.

#include "core/lane.h"
#include "learn/kernels/table.h"

namespace heritwin::learn {
namespace {  // NOLINT(cert-dcl59-cpp)

using Words = std::int32_t __attribute__((vector_size(HERITWIN_REGISTER_BYTES)));
using Floats = float __attribute__((vector_size(HERITWIN_REGISTER_BYTES)));

// As many sums as leave the processor some registers to spare.
constexpr int kBlockRegisters = HERITWIN_REGISTER_BYTES == 64 ? 4 : 2;
constexpr int kBlockRows = kBlockRegisters * kPerRegister;
static_assert(kBlockRows <= kProductRows);

template <int Columns>
HERITWIN_INLINE void multiply_block(const Strided left, const Strided right, const int depth,
                                    double* const product, const std::ptrdiff_t stride) {
  Register sums[Columns][kBlockRegisters] = {};
  for (int k = 0; k < depth; ++k) {
#pragma GCC unroll 4
    for (int i = 0; i < kBlockRegisters; ++i) {
      const auto part = load<Register>(left.values + k * left.stride + i * kPerRegister);
#pragma GCC unroll 4
      for (int j = 0; j < Columns; ++j) sums[j][i] += part * right.values[k + j * right.stride];
    }
  }
#pragma GCC unroll 4
  for (int j = 0; j < Columns; ++j) {
#pragma GCC unroll 4
    for (int i = 0; i < kBlockRegisters; ++i) {
      store(product + j * stride + i * kPerRegister, sums[j][i]);
    }
  }
}

// The last block of rows overlaps the one before it.
inline void multiply(const Strided left, const Strided right, const int rows, const int depth,
                     const int columns, double* const product) {
  for (int start = 0; start < rows; start += kBlockRows) {
    const int row = start + kBlockRows <= rows ? start : rows - kBlockRows;
    const Strided block{left.values + row, left.stride};
    for (std::ptrdiff_t j = 0; j < columns;) {
      const Strided factors{right.values + j * right.stride, right.stride};
      if (j + 4 <= columns) {
        multiply_block<4>(block, factors, depth, product + j * rows + row, rows);
        j += 4;
      } else {
        multiply_block<1>(block, factors, depth, product + j * rows + row, rows);
        j += 1;
      }
    }
  }
}

inline Nearness nearness(const double* const values, const int count, const double limit) {
  Lane least = __builtin_inf();
  Lane within = 0.0;
  int k = 0;
  for (; k + 8 <= count; k += 8) {
    const Lane lane = *lanes(values + k);
    least = if_less(lane, least, lane, least);
    within += if_less(limit, lane, 0.0, 1.0);
  }
  Nearness result{__builtin_inf(), static_cast<int>(sum(within))};
  for (int i = 0; i < 8; ++i) {
    const double value = least.part[i / kPerRegister][i % kPerRegister];
    result.least = value < result.least ? value : result.least;
  }
  for (; k < count; ++k) {
    result.least = values[k] < result.least ? values[k] : result.least;
    result.within += static_cast<int>(values[k] <= limit);
  }
  return result;
}

using Quad = std::uint32_t __attribute__((vector_size(16)));

#ifdef __clang__
#define HERITWIN_PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define HERITWIN_PICK(a, b, ...) __builtin_shuffle(a, b, Quad{__VA_ARGS__})
#endif

// Transposes four words of four rows at a time.
inline void interleave(const std::uint8_t* const* const rows, const int width,
                       std::uint32_t* const words) {
  for (int lane = 0; lane < kSweepLanes; lane += 4) {
    const std::uint8_t* const own[4] = {rows[lane], rows[lane + 1], rows[lane + 2], rows[lane + 3]};
    for (int start = 0; start < width; start += 16) {
      const auto a = load<Quad>(own[0] + start);
      const auto b = load<Quad>(own[1] + start);
      const auto c = load<Quad>(own[2] + start);
      const auto d = load<Quad>(own[3] + start);
      const Quad early[2] = {HERITWIN_PICK(a, b, 0, 4, 1, 5), HERITWIN_PICK(a, b, 2, 6, 3, 7)};
      const Quad late[2] = {HERITWIN_PICK(c, d, 0, 4, 1, 5), HERITWIN_PICK(c, d, 2, 6, 3, 7)};
#pragma GCC unroll 2
      for (int half = 0; half < 2; ++half) {
        const Quad first = HERITWIN_PICK(early[half], late[half], 0, 1, 4, 5);
        const Quad second = HERITWIN_PICK(early[half], late[half], 2, 3, 6, 7);
        std::uint32_t* const line = words + (start / 4 + 2 * half) * kSweepLanes + lane;
        store(line, first);
        store(line + kSweepLanes, second);
      }
    }
  }
}

constexpr int kWordsPerRegister = kSweepLanes / kRegisters;

// The score is that of CutSearch. All that comes before its division is exact, so every set of
// instructions finds the same cuts.
HERITWIN_INLINE void best_cuts(const std::int32_t* const lefts, const int cuts, const int first,
                               SweepLanes& lanes) {
  const auto total = load<Words>(lanes.total + first);
  const Floats all_dz = convert<Floats>(total & 0xFFFF);
  const Floats all_mz = convert<Floats>(total >> 16);
  Floats highest = {};
  Words best = {};
  for (int cut = 0; cut < cuts; ++cut) {
    const auto words = load<Words>(lefts + cut * kSweepLanes + first);
    const Floats dz = convert<Floats>(words & 0xFFFF);
    const Floats mz = convert<Floats>(words >> 16);
    const Floats excess = mz * all_dz - dz * all_mz;
    const Floats score = excess * excess / ((dz + mz) * (all_dz + all_mz - (dz + mz)) + 1e-20F);
    // Scores are not negative, so their bits sort as they do, and integers compare sooner.
    const auto bits = reinterpret_cast<Words>(score);
    const auto to_beat = reinterpret_cast<Words>(highest);
    best = bits > to_beat ? cut + Words{} : best;
    highest = reinterpret_cast<Floats>(bits > to_beat ? bits : to_beat);
  }
  store(lanes.cut + first, best);
  store(lanes.score + first, highest);
}

HERITWIN_INLINE Words weight_at(const SweepStep& step, const std::uint8_t* const weights,
                                const int i) {
  return load<Words>(weights + step.offset + i * sizeof(Words)) &
         static_cast<std::int32_t>(step.mask);
}

HERITWIN_INLINE void store_left(const Words left, const SweepStep& step, std::int32_t* const lefts,
                                const int i) {
  store(lefts + std::size_t{step.cut} * kSweepLanes + i * kWordsPerRegister, left);
}

// Two pairs at a time, which halves the chain of additions that must wait for each other.
inline void sweep(const SweepStep* const steps, const int count, const std::uint8_t* const weights,
                  std::int32_t* const lefts, SweepLanes& lanes) {
  Words left[kRegisters] = {};
  // No cut has the last pair on its left, so an odd one may be skipped.
  for (int k = 0; k + 1 < count; k += 2) {
    const SweepStep first = steps[k];
    const SweepStep second = steps[k + 1];
    HERITWIN_EACH_REGISTER {
      const Words later = weight_at(second, weights, i);
      left[i] += weight_at(first, weights, i) + later;
      store_left(left[i] - later, first, lefts, i);
      store_left(left[i], second, lefts, i);
    }
  }
  const int cuts = static_cast<int>(steps[count - 1].cut);
  for (int i = 0; i < kRegisters; ++i) best_cuts(lefts, cuts, i * kWordsPerRegister, lanes);
  for (int lane = 0; lane < kSweepLanes; ++lane) {
    lanes.left[lane] = lefts[lanes.cut[lane] * kSweepLanes + lane];
  }
}

// AVX-512 has no 16-bit operations without a further extension.
constexpr int kRanksPerStep = HERITWIN_REGISTER_BYTES == 16 ? 8 : 16;
using Ranks = std::int16_t __attribute__((vector_size(2 * kRanksPerStep)));
using Bytes = std::uint8_t __attribute__((vector_size(kRanksPerStep)));

inline Flanks divide_row(const std::int16_t* const ranks, const int last, const int width,
                         std::uint8_t* const left, std::uint8_t* const right) {
  constexpr std::int16_t kBeyond = 0x7FFF;
  Ranks below = {};
  Ranks above = kBeyond + Ranks{};
  for (int start = 0; start < width; start += kRanksPerStep) {
    const auto rank = load<Ranks>(ranks + start);
    const auto bytes = load<Bytes>(left + start);
    const Ranks weight = convert<Ranks>(bytes);
    const Ranks goes = weight & (rank > static_cast<std::int16_t>(last));
    const Ranks low = rank & ~(weight == goes);
    const Ranks high = (rank | (goes == 0)) & kBeyond;
    below = low > below ? low : below;
    above = high < above ? high : above;
    const Bytes moved = convert<Bytes>(goes);
    const Bytes kept = bytes - moved;
    store(left + start, kept);
    store(right + start, moved);
  }
  std::int16_t highest = 0;
  std::int16_t lowest = kBeyond;
  for (int i = 0; i < kRanksPerStep; ++i) {
    highest = below[i] > highest ? below[i] : highest;
    lowest = above[i] < lowest ? above[i] : lowest;
  }
  return {highest, lowest};
}

inline void add_direction(const double* const next, const double factor, const double pivot,
                          const double* const y, const int size, double* const column,
                          double* const leverage, double* const residual) {
  const int whole = size - size % 8;
  const double weight = 1 / pivot;
  Lane products = 0.0;
  for (int i = 0; i < whole; i += 8) {
    const Lane value = *lanes(next + i) - factor * *lanes(column + i);
    *lanes(column + i) = value;
    *lanes(leverage + i) += value * value * weight;
    products += value * *lanes(y + i);
  }
  double projection = sum(products);
  for (int i = whole; i < size; ++i) {
    column[i] = next[i] - factor * column[i];
    leverage[i] += column[i] * column[i] * weight;
    projection += column[i] * y[i];
  }
  projection *= weight;
  for (int i = 0; i < whole; i += 8) *lanes(residual + i) -= projection * *lanes(column + i);
  for (int i = whole; i < size; ++i) residual[i] -= projection * column[i];
}

constexpr KernelTable kKernels{multiply, nearness, interleave, sweep, divide_row, add_direction};

}  // namespace
}  // namespace heritwin::learn

#endif
