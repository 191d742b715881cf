#ifndef HERITWIN_HLM_KERNELS_CELL_KERNELS_H
#define HERITWIN_HLM_KERNELS_CELL_KERNELS_H

// The densities whose cells, or whose trials, are too many to take one at a time.

#include "core/lane_normal.h"
#include "hlm/kernels/table.h"

namespace heritwin::hlm {
namespace {

constexpr double kHalfTurn = 3.14159265358979323846;
constexpr double kNormalPeak = 0.39894228040143267794;

// One slot of cells.
struct CellSlot {
  const CellSlots& cells;
  int slot;

  Lane eta(const int predictor) const { return lanes(cells.eta[predictor])[slot]; }
  Lane statistic(const int which) const { return lanes(cells.statistic[which])[slot]; }
  Lane count() const { return lanes(cells.count)[slot]; }
  Slot slope(const int predictor) const { return lanes(cells.slope[predictor])[slot]; }
  Slot value() const { return lanes(cells.value)[slot]; }
  ConstSlots trials() const { return lanes(cells.trials) + cells.trial_start[slot]; }
  int most_trials() const { return cells.trial_start[slot + 1] - cells.trial_start[slot]; }
};

// A sum of logarithms that takes one for every eight factors.
struct LogSum {
  // An implicit constructor would be compiled without the file's instructions.
  LogSum() : logs(0), product(1) {}
  Lane logs;
  Lane product;

  HERITWIN_INLINE void add(const Lane& factor, const int index) {
    product *= factor;
    if (index % 8 != 7) return;
    logs += log(product);
    product = 1;
  }
  HERITWIN_INLINE Lane total() const { return logs + log(product); }
};

inline void binomial(const CellSlots& cells) {
  for (CellSlot at{cells, 0}; at.slot < cells.slots; ++at.slot) {
    const Lane eta = at.eta(0);
    const Lane odds = exp(-abs(eta));
    const Lane log_total = if_less(eta, 0, 0, eta) + log(1 + odds);
    at.value() = at.statistic(0) * eta - at.statistic(1) * log_total;
    at.slope(0) = at.statistic(0) - at.statistic(1) * if_less(eta, 0, odds, 1) / (1 + odds);
  }
}

// With a and b the scaled distances to the two thresholds, the difference of logistics is
// (1 - e^(b - a)) / ((1 + e^-a) (1 + e^b)), which keeps its digits in both tails.
inline void cumulative(const CellSlots& cells) {
  for (CellSlot at{cells, 0}; at.slot < cells.slots; ++at.slot) {
    const Lane disc = exp(at.eta(1));
    const Lane b = disc * (at.eta(2) - at.eta(0));
    const Lane a = disc * (at.eta(3) - at.eta(0));
    const Lane below = at.statistic(0) * exp(b);
    const Lane above = at.statistic(1) * exp(-a);
    const Lane gap = 1 - above * below;
    const Lane tails = (1 + above) * (1 + below);
    const Lane share = at.count() / (gap * tails);
    const Lane by_a = share * above * (1 + below) * (1 + below);
    const Lane by_b = -share * below * (1 + above) * (1 + above);
    at.value() = at.count() * log(gap / tails);
    at.slope(0) = -disc * (by_a + by_b);
    at.slope(1) = a * by_a + b * by_b;
    at.slope(2) = disc * by_b;
    at.slope(3) = disc * by_a;
  }
}

// With u = (y - eta) / (scale sqrt(nu)), a trial adds -log scale - (nu + 1) / 2 log(1 + u^2).
inline void student(const CellSlots& cells) {
  for (CellSlot at{cells, 0}; at.slot < cells.slots; ++at.slot) {
    const Lane eta = at.eta(0);
    const Lane count = at.count();
    const Lane nu = 2 + exp(at.eta(2));
    const Lane log_scale = at.eta(1) + at.statistic(0);
    const Lane to_u = exp(-log_scale) / sqrt(nu);
    const ConstSlots trials = at.trials();
    LogSum logs;
    Lane pull = 0;
    Lane stretch = 0;
    for (int t = 0; t < at.most_trials(); ++t) {
      const Lane u = if_less(t, count, (trials[t] - eta) * to_u, 0);
      const Lane damped = u / (1 + u * u);
      pull += damped;
      stretch += damped * u;
      logs.add(1 + u * u, t);
    }
    const Lane half = logs.total() * 0.5;
    at.value() = -count * log_scale - (nu + 1) * half;
    at.slope(0) = (nu + 1) * pull * to_u;
    at.slope(1) = (nu + 1) * stretch - count;
    at.slope(2) = (nu - 2) * ((nu + 1) * stretch / (2 * nu) - half);
  }
}

// With k = sigma / beta and u = (y - eta + beta) / sigma - k, a trial adds
// log Phi(u) - k u - k^2 / 2 - log beta.
inline void exgaussian(const CellSlots& cells) {
  for (CellSlot at{cells, 0}; at.slot < cells.slots; ++at.slot) {
    const Lane count = at.count();
    const Lane precision = exp(-at.eta(1));
    const Lane beta = exp(at.eta(2));
    const Lane k = 1 / (precision * beta);
    const Lane origin = (beta - at.eta(0)) * precision - k;
    const ConstSlots trials = at.trials();
    LogSum logs;
    Lane hazard = 0;
    Lane moment = 0;
    for (int t = 0; t < at.most_trials(); ++t) {
      // So far to the right, a missing trial adds nothing.
      const Lane u = if_less(t, count, trials[t] * precision + origin, 20);
      const Lane exponent = -0.5 * u * u;
      const Lane bell = exp(exponent);
      const Lane tail = scaled_normal_tail(abs(u));
      const Lane factor = if_less(u, 0, tail, 1 - tail * bell);
      const Lane ratio = if_less(u, 0, 1, bell) / factor;
      logs.logs += if_less(u, 0, exponent, 0);
      logs.add(factor, t);
      hazard += ratio;
      moment += ratio * u;
    }
    hazard *= kNormalPeak;
    const Lane total = at.statistic(0) * precision + count * origin;
    const Lane by_eta = (count * k - hazard) * precision;
    at.value() = logs.total() - k * total - count * (0.5 * k * k + at.eta(2));
    at.slope(0) = by_eta;
    at.slope(1) = count * k * k - kNormalPeak * moment - 2 * k * hazard;
    at.slope(2) = k * (total + hazard) - count - by_eta * beta;
  }
}

// The sines and cosines of pi w, 2 pi w and 3 pi w, for w between 0 and 1.
struct Harmonics {
  explicit Harmonics(const Lane& w) {
    const Lane angle = kHalfTurn * (w - 0.5);
    Lane term = 1;
    for (int k = 1; k < 22; k += 2) {
      sine[0] += term;
      term *= angle * (1.0 / k);
      cosine[0] -= term;
      term *= angle * (-1.0 / (k + 1));
    }
    for (int k = 1; k < 3; ++k) {
      sine[k] = sine[k - 1] * cosine[0] + cosine[k - 1] * sine[0];
      cosine[k] = cosine[k - 1] * cosine[0] - sine[k - 1] * sine[0];
    }
  }
  Lane sine[3] = {0, 0, 0};
  Lane cosine[3] = {0, 0, 0};
};

// The density of the first passage at time u, for no drift and boundaries 1 apart, from a distance
// w. It is sqrt(square) exp(exponent), and its logarithm has the slopes by_log_u and by_w. Navarro
// and Fuss's (2009) series for small and for large times are both good to 9 digits at u = 1/2, with
// five and three terms. Two exponentials give every term of either.
struct Passage {
  HERITWIN_INLINE Passage(const Lane& u, const Lane& w, const Lane& side, const Harmonics& h) {
    constexpr double kSquare = kHalfTurn * kHalfTurn;
    const Lane rate = 1 / u;
    const Lane first = exp(if_less(u, 0.5, -2 * w * rate, -1.5 * kSquare * u));
    const Lane second = exp(if_less(u, 0.5, -2 * (1 - w) * rate, -4 * kSquare * u));

    // An image at distance d = w + 2k has the weight exp(-2k (k + w) / u).
    const Lane both = first * second;
    const Lane near = both * first;
    const Lane far = both * second;
    const Lane weights[] = {far * far, second, near, near * near * both * both};
    const double shifts[] = {-4, -2, 2, 4};
    Lane powers[] = {1, w, w * w, w * w * w};
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      const Lane d = w + shifts[k];
      powers[0] += weights[k];
      powers[1] += weights[k] * d;
      powers[2] += weights[k] * d * d;
      powers[3] += weights[k] * d * d * d;
    }
    const Lane two = -2 * side * first * h.sine[1];
    const Lane three = 3 * second * h.sine[2];
    const Lane turn = 4 * first * h.cosine[1] - side * (h.cosine[0] + 9 * second * h.cosine[2]);

    const Lane series = if_less(u, 0.5, powers[1], h.sine[0] + two + three);
    const Lane inverse = 1 / series;
    square = series * series * if_less(u, 0.5, rate * rate * rate * (0.5 / kHalfTurn), kSquare);
    exponent = if_less(u, 0.5, -0.5 * w * w * rate, -0.5 * kSquare * u);
    by_log_u = if_less(u, 0.5, 0.5 * rate * powers[3] * inverse - 1.5,
                       exponent * (h.sine[0] + 4 * two + 9 * three) * inverse);
    by_w = if_less(u, 0.5, powers[0] - powers[2] * rate, kHalfTurn * turn) * inverse;
    by_u = by_log_u * rate;
  }
  Lane square, exponent, by_log_u, by_u, by_w;
};

// A trial of decision time t, at side s = 1 or -1 and a distance w from it, adds
// s drift bs w - drift^2 t / 2 - 2 log bs, and the log density of the passage at t / bs^2.
inline void wiener(const CellSlots& cells) {
  for (CellSlot at{cells, 0}; at.slot < cells.slots; ++at.slot) {
    const Lane count = at.count();
    const Lane bs = exp(at.eta(1));
    const Lane ndt = exp(at.eta(2));
    const Lane bias = 1 / (1 + exp(-at.eta(3)));
    const Lane to_u = 1 / (bs * bs);
    const Harmonics harmonics(bias);
    const ConstSlots trials = at.trials();
    LogSum logs;
    Lane by_log_u = 0;
    Lane by_u = 0;
    Lane by_bias = 0;
    for (int t = 0; t < at.most_trials(); ++t) {
      const Lane side = if_less(trials[t], 0, -1, 1);
      const Lane u = (trials[t] * side - ndt) * to_u;
      const Passage passage(u, if_less(side, 0, bias, 1 - bias), side, harmonics);
      const Lane used = if_less(t, count, 1, 0);
      logs.add(if_less(t, count, if_less(0, u, passage.square, __builtin_nan("")), 1), t);
      logs.logs += 2 * used * passage.exponent;
      by_log_u += used * passage.by_log_u;
      by_u += used * passage.by_u;
      by_bias -= used * side * passage.by_w;
    }
    const Lane drift = at.eta(0);
    const Lane time = at.statistic(0) - count * ndt;
    const Lane reach = bs * (at.statistic(1) - count * bias);
    at.value() = 0.5 * logs.total() + drift * (reach - 0.5 * drift * time) - 2 * count * at.eta(1);
    at.slope(0) = reach - drift * time;
    at.slope(1) = drift * reach - 2 * (count + by_log_u);
    at.slope(2) = ndt * (0.5 * count * drift * drift - by_u * to_u);
    at.slope(3) = bias * (1 - bias) * (by_bias - count * drift * bs);
  }
}

}  // namespace
}  // namespace heritwin::hlm

#endif
