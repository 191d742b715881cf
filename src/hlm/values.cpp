#include "hlm/values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sem/algebra.h"

namespace heritwin::hlm {
namespace {

double logit(const double share) { return std::log(share / (1 - share)); }

}  // namespace

void fill_covariance(const Covariance& covariance, const Vector& values,
                     const std::vector<int>& positions, Matrix& matrix) {
  auto correlation = covariance.correlations.begin();
  for (std::size_t i = 0; i < positions.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      matrix(positions[i], positions[j]) = matrix(positions[j], positions[i]) =
          values[covariance.sds[i]] * values[covariance.sds[j]] *
          (i == j ? 1 : values[*correlation++]);
    }
  }
}

void reverse_covariance(const Covariance& covariance, const Vector& values,
                        const std::vector<int>& positions, const Matrix& by_matrix,
                        Vector& by_value) {
  auto correlation = covariance.correlations.begin();
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const int row = covariance.sds[i];
    by_value[row] += 2 * values[row] * by_matrix(positions[i], positions[i]);
    for (std::size_t j = 0; j < i; ++j, ++correlation) {
      const int column = covariance.sds[j];
      const double both =
          by_matrix(positions[i], positions[j]) + by_matrix(positions[j], positions[i]);
      by_value[*correlation] += both * values[row] * values[column];
      by_value[row] += both * values[*correlation] * values[column];
      by_value[column] += both * values[*correlation] * values[row];
    }
  }
}

void link_values(const Model& model, const Vector& relative, Parameters& at) {
  at.linked = relative;
  for (Index i = 0; i < model.parameter_count(); ++i) {
    const Parameter& parameter = model.parameters[i];
    if (parameter.link == Link::kLog) at.linked[i] = std::log(relative[i] - parameter.lower);
    if (parameter.link == Link::kLogit) at.linked[i] = logit(relative[i]);
  }
}

void reverse_links(const Model& model, const Vector& relative, const Parameters& gradient,
                   Vector& by_relative) {
  by_relative = gradient.linked;
  for (Index i = 0; i < model.parameter_count(); ++i) {
    const Parameter& parameter = model.parameters[i];
    if (parameter.link == Link::kLog) by_relative[i] /= relative[i] - parameter.lower;
    if (parameter.link == Link::kLogit) by_relative[i] /= relative[i] * (1 - relative[i]);
  }
}

Frames::Frames(const Model& model)
    : model_(&model),
      frames_(model.responses.size()),
      response_(model.values(), -1),
      constant_(Vector::Zero(model.values())),
      with_prior_(model.responses.size(), 0) {
  for (Index i = 0; i < model.parameter_count(); ++i) {
    const Parameter& parameter = model.parameters[i];
    if (parameter.response < 0 || model.responses[parameter.response].shift < 0) continue;
    response_[i] = parameter.response;
    constant_[i] = parameter.constant;
    if (parameter.smooth_sd < 0) ++with_prior_[parameter.response];
  }
  for (const CrossedTerm& term : model.crossed) {
    const std::vector<int>& sds = term.covariance.sds;
    std::fill_n(response_.begin() + term.first, term.levels * sds.size(), response_[sds[0]]);
  }
}

void Frames::move_to(const Vector& values) {
  for (std::size_t r = 0; r < frames_.size(); ++r) {
    const Response& response = model_->responses[r];
    if (response.shift >= 0) frames_[r] = response.frame.at(logit(values[response.shift]));
  }
}

Vector Frames::to_relative(const Vector& natural) const {
  Vector relative = natural;
  for (Index i = 0; i < natural.size(); ++i) {
    if (response_[i] < 0) continue;
    const Frame& frame = frames_[response_[i]];
    relative[i] = (natural[i] - frame.centre.value * constant_[i]) / frame.scale.value;
  }
  return relative;
}

double Frames::to_natural(const Vector& relative, Vector& natural) const {
  natural = relative;
  for (Index i = 0; i < natural.size(); ++i) {
    if (response_[i] < 0) continue;
    const Frame& frame = frames_[response_[i]];
    natural[i] = frame.scale.value * relative[i] + frame.centre.value * constant_[i];
  }
  double log_jacobian = 0;
  for (std::size_t r = 0; r < frames_.size(); ++r) {
    log_jacobian += with_prior_[r] * std::log(frames_[r].scale.value);
  }
  return log_jacobian;
}

void Frames::reverse(const Vector& relative, const Vector& by_natural, const Vector& by_log_scale,
                     Vector& by_relative) const {
  for (Index i = 0; i < model_->parameter_count(); ++i) {
    by_relative[i] += scale_of(response_[i]) * by_natural[i];
  }
  for (int r = 0; r < static_cast<int>(frames_.size()); ++r) {
    const int shift = model_->responses[r].shift;
    if (shift < 0) continue;
    const auto [centre, scale] = frames_[r];
    double by_logit = (with_prior_[r] + by_log_scale[r]) * scale.derivative / scale.value;
    for (Index i = 0; i < model_->parameter_count(); ++i) {
      if (response_[i] != r) continue;
      by_logit +=
          by_natural[i] * (scale.derivative * relative[i] + centre.derivative * constant_[i]);
    }
    by_relative[shift] += by_logit / (relative[shift] * (1 - relative[shift]));
  }
}

void Frames::scale_effects(const double power, Vector& effects) const {
  Eigen::Map<Matrix> by_unit(effects.data(), model_->effects, effects.size() / model_->effects);
  for (std::size_t r = 0; r < frames_.size(); ++r) {
    const Predictor& mean = model_->responses[r].predictors.front();
    by_unit.middleRows(mean.first_effect, mean.z.cols()) *= std::pow(frames_[r].scale.value, power);
  }
}

void fill_components(const Model& model, const Frames& frames, const Vector& natural,
                     Parameters& at) {
  const Sources& sources = model.sources;
  if (at.covariance.empty()) {
    at.covariance.assign(model.families.components(), Matrix::Zero(sources.rows(), sources.rows()));
  }
  const Vector entries = sources.entries_of->values(natural);
  for (Index e = 0; e < entries.size(); ++e) {
    const auto [k, i, j] = sources.entries[e];
    at.covariance[k](i, j) = at.covariance[k](j, i) =
        entries[e] / (frames.scale_of(sources.response[i]) * frames.scale_of(sources.response[j]));
  }
}

void reverse_components(const Model& model, const Frames& frames, const Vector& natural,
                        const Parameters& at, const Parameters& gradient, Vector& by_natural,
                        Vector& by_log_scale) {
  const Sources& sources = model.sources;
  Vector by_entry(sources.entries.size());
  for (Index e = 0; e < by_entry.size(); ++e) {
    const auto [k, i, j] = sources.entries[e];
    const double both = gradient.covariance[k](i, j) + (i == j ? 0 : gradient.covariance[k](j, i));
    by_entry[e] =
        both / (frames.scale_of(sources.response[i]) * frames.scale_of(sources.response[j]));
    for (const int response : {sources.response[i], sources.response[j]}) {
      if (response >= 0) by_log_scale[response] -= both * at.covariance[k](i, j);
    }
  }
  sem::Evaluation inner{0, std::move(by_natural), {}};
  sources.entries_of->add_pull_back(natural, by_entry, {}, inner);
  by_natural = std::move(inner.gradient);
}

void set_parameters(const Model& model, const Vector& natural, Frames& frames, Parameters& at) {
  frames.move_to(natural);
  link_values(model, frames.to_relative(natural), at);
  fill_components(model, frames, natural, at);
}

}  // namespace heritwin::hlm
