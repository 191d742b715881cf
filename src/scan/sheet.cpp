#include "scan/sheet.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace heritwin::scan {
namespace {

Index pair_of(const Index r, const Index s) {
  return std::max(r, s) * (std::max(r, s) + 1) / 2 + std::min(r, s);
}

// Of the pivots' sizes. A run of moderate ones shares one logarithm.
double sum_of_logs(const Eigen::Map<Eigen::ArrayXd>& pivots) {
  constexpr Index kRun = 32;
  double sum = 0;
  for (Index first = 0; first < pivots.size(); first += kRun) {
    const auto run = pivots.segment(first, std::min(kRun, pivots.size() - first));
    const double product = std::abs(run.prod());
    sum += product > 1e-100 && product < 1e100 ? std::log(product) : run.abs().log().sum();
  }
  return sum;
}

}  // namespace

bool is_misfit(const double mean_square, const double count) {
  return !(count * (mean_square - 1 - std::log(mean_square)) < std::max(4.0, 0.1 * count));
}

Eigen::Map<const Matrix> Sheet::kernel(const Index component) const {
  return {kernels_ + component * size_ * size_, size_, size_};
}

Eigen::Map<Eigen::ArrayXd> Sheet::column(Vector& by_pair, const Index r, const Index s) const {
  return {&by_pair[place_.first_pair + pair_of(r, s) * families_], families_};
}

Eigen::Map<const Eigen::ArrayXd> Sheet::column(const Vector& by_pair, const Index r,
                                               const Index s) const {
  return {by_pair.data() + place_.first_pair + pair_of(r, s) * families_, families_};
}

Slab Sheet::columns(const Vector& by_pair) const {
  return {by_pair.data() + place_.first_pair, families_, families_, pairs()};
}

Sheet::Form Sheet::form_of(const Square& square) const {
  Form form = Form::Zero(pairs());
  for (Index s = 0; s < size_; ++s) {
    for (Index r = 0; r < size_; ++r) form[pair_of(r, s)] += square(r, s);
  }
  return form;
}

void Sheet::set_unit_weights(Vector& weights) const {
  for (Index r = 0; r < size_; ++r) column(weights, r, r).setOnes();
}

// Sweeping every pivot of minus the covariance leaves its inverse.
double Sheet::set_weights(const Vector& variances, const Vector& errors, Vector& weights) const {
  const auto entry = [&](const Index r, const Index s) { return column(weights, r, s); };
  for (Index s = 0; s < size_; ++s) {
    for (Index r = 0; r <= s; ++r) {
      double shared = 0;
      for (Index k = 0; k < variances.size(); ++k) shared -= variances[k] * kernel(k)(r, s);
      if (r < s) entry(r, s).setConstant(shared);
      if (r == s) {
        entry(r, s) =
            shared - errors.segment(place_.first_value + r * families_, families_).array();
      }
    }
  }
  double logarithm = 0;
  for (Index k = 0; k < size_; ++k) {
    Eigen::Map<Eigen::ArrayXd> pivot = entry(k, k);
    if (!(pivot.maxCoeff() < -1e-13)) return std::nan("");
    logarithm += masses_ == nullptr ? sum_of_logs(pivot) : (masses() * (-pivot).log()).sum();
    pivot = -pivot.inverse();
    for (Index s = 0; s < size_; ++s) {
      for (Index r = 0; r <= s && s != k; ++r) {
        if (r != k) entry(r, s) += entry(r, k) * entry(s, k) * pivot;
      }
    }
    for (Index r = 0; r < size_; ++r) {
      if (r != k) entry(r, k) *= -pivot;
    }
  }
  return logarithm;
}

void Sheet::weigh(const Vector& weights, const double* const values, Vector& weighted) const {
  weighted.segment(place_.first_value, size_ * families_).setZero();
  for (Index r = 0; r < size_; ++r) {
    for (Index s = 0; s < size_; ++s) {
      loops_->add_product(0, 1, weights.data() + place_.first_pair + pair_of(r, s) * families_,
                          values + place_.first_value + s * families_, families_,
                          &weighted[place_.first_value + r * families_]);
    }
  }
}

void Sheet::set_squares(const Vector& weighted, Vector& squares) const {
  const auto cell = [&](const Index r) {
    return weighted.segment(place_.first_value + r * families_, families_).array();
  };
  for (Index s = 0; s < size_; ++s) {
    for (Index r = 0; r <= s; ++r) column(squares, r, s) = cell(r) * cell(s);
  }
}

void Sheet::add_leverages(const double* const a, const double* const b, Vector& leverages) const {
  for (Index s = 0; s < size_; ++s) {
    for (Index r = 0; r < size_; ++r) {
      loops_->add_product(0, 2, a + place_.first_value + r * families_,
                          b + place_.first_value + s * families_, families_,
                          column(leverages, r, s).data());
    }
  }
}

// With H a family's leverages and w its weight, they are w P - P H P.
void Sheet::set_expectations(const Vector& weights, const Vector* const leverages,
                             Vector& expectations) const {
  Eigen::ArrayXd half(families_);
  for (Index s = 0; s < size_; ++s) {
    for (Index r = 0; r <= s; ++r) {
      column(expectations, r, s) = column(weights, r, s);
      if (masses_ != nullptr) column(expectations, r, s) *= masses();
    }
    for (Index a = 0; leverages != nullptr && a < size_; ++a) {
      half.setZero();
      for (Index b = 0; b < size_; ++b) {
        half += (a == b ? 1 : 0.5) * column(*leverages, a, b) * column(weights, b, s);
      }
      for (Index r = 0; r <= s; ++r) column(expectations, r, s) -= column(weights, r, a) * half;
    }
  }
}

Sheet::Square Sheet::cross_columns(const Vector& left, const Vector& right) const {
  Square sums = Square::Zero(pairs(), pairs());
  for (Index pair = 0; pair < pairs(); ++pair) {
    loops_->add_dots(columns(left), columns(right).values + pair * families_, &sums(0, pair));
  }
  return sums;
}

// With Q the expectations, the gradient is tr(K_k (Q - u u')), the expected curvature
// tr(P K_k Q K_l), and the observed needs tr(P K_k u u' K_l). The sums over the families are taken
// before any kernel enters.
void Sheet::add_derivatives(const Vector& weights, const Vector& expectations,
                            const Vector& squares, Point& point) const {
  const auto by_pair = [&](const Vector& x) {
    return Eigen::Map<const Matrix>(columns(x).values, families_, pairs());
  };
  const Form excess = (by_pair(expectations) - by_pair(squares)).colwise().sum();
  const Square with_weights = cross_columns(weights, expectations);
  const Square with_squares = cross_columns(weights, squares);
  std::array<std::array<Index, kLargestSheet>, kLargestSheet> pair;
  for (Index s = 0; s < size_; ++s) {
    for (Index r = 0; r < size_; ++r) pair[r][s] = pair_of(r, s);
  }
  const Index entries = Index{size_} * size_;
  for (Index k = 0; k < point.gradient.size(); ++k) {
    // P K_k Q, and the same with u u' for Q.
    std::array<double, std::size_t{kLargestSheet} * kLargestSheet> expected{}, observed{};
    for (Index a = 0; a < size_; ++a) {
      for (Index b = 0; b < size_; ++b) {
        const double weight = kernels_[k * entries + a * size_ + b];
        if (weight == 0) continue;
        point.gradient[k] += weight * excess[pair[a][b]];
        for (Index s = 0, at = 0; s < size_; ++s) {
          for (Index r = 0; r < size_; ++r, ++at) {
            expected[at] += weight * with_weights(pair[b][r], pair[a][s]);
            observed[at] += weight * with_squares(pair[b][r], pair[a][s]);
          }
        }
      }
    }
    const Slab earlier{kernels_, entries, entries, k + 1};
    for (double& entry : observed) entry *= 2;
    loops_->add_dots(earlier, expected.data(), &point.expected(0, k));
    loops_->add_dots(earlier, observed.data(), &point.observed(0, k));
  }
}

void Sheet::set_slopes(const Vector& expectations, const Vector& squares, const Vector& direction,
                       Vector& slopes) const {
  Form form = Form::Zero(pairs());
  for (Index k = 0; k < direction.size(); ++k) form += direction[k] * form_of(kernel(k));
  Vector fitted(families_);
  loops_->combine(columns(expectations), form.data(), &slopes[place_.first_slot]);
  loops_->combine(columns(squares), form.data(), fitted.data());
  slopes.segment(place_.first_slot, families_) -= fitted;
}

// Errors that differ widely can give a second peak even where the mean square is right, but the
// squares are then very uneven.
bool Sheet::has_misfit(const Vector& weights, const Vector& squares) const {
  const auto count = static_cast<double>(families_);
  Eigen::ArrayXd expected(families_);
  Eigen::ArrayXd ratios(families_);
  const auto misfits = [&](const Form& contrast) {
    const Form form = form_of(contrast * contrast.transpose());
    loops_->combine(columns(weights), form.data(), expected.data());
    loops_->combine(columns(squares), form.data(), ratios.data());
    ratios /= expected;
    if (masses_ != nullptr) ratios = (masses() > 0).select(ratios / masses(), 1.0);
    const double mean = ratios.mean();
    const double kurtosis = ratios.square().mean() / (mean * mean);
    return is_misfit(mean, count) || !(kurtosis < 4 + 3 * std::sqrt(24 / count));
  };
  return misfits(Form::Ones(size_)) ||
         (size_ > 1 && misfits(Form::Unit(size_, 0) - Form::Unit(size_, 1)));
}

}  // namespace heritwin::scan
