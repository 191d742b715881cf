#include "hlm/batches.h"

#include <Eigen/QR>
#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace heritwin::hlm {
namespace {

// Per observation of a family, in ascending order, its first source among the family's.
using Shape = std::vector<int>;

// A family, or a stand-in for several that have its latent design.
struct Entry {
  Shape shape;
  std::vector<int> rows;  // The reduction's observations.
  double weight = 1;
  Matrix data{};  // For a stand-in, [X y].
};

Entry family_entry(const Model& model, const Reduction& reduction, const std::size_t family) {
  std::vector<std::pair<int, int>> observations;
  const int* const start = &reduction.unit_start[model.families.first_row[family]];
  for (int i = 0; i < model.families.members(family); ++i) {
    for (int row = start[i]; row < start[i + 1]; ++row) {
      observations.emplace_back(i * model.sources_per_unit() + reduction.first[row], row);
    }
  }
  std::sort(observations.begin(), observations.end());
  Entry entry;
  for (const auto& [first, row] : observations) {
    entry.shape.push_back(first);
    entry.rows.push_back(row);
  }
  return entry;
}

std::vector<double> design_key(const Reduction& reduction, const Entry& entry) {
  std::vector<double> key;
  for (const int row : entry.rows) {
    key.push_back(reduction.level[row]);
    const auto z = reduction.z.begin() + row * reduction.width;
    key.insert(key.end(), z, z + reduction.width);
  }
  return key;
}

// The likelihood of families with one covariance is unchanged by rotating them among each other.
// The rotation of a QR decomposition leaves all but a few of them zero.
std::vector<Entry> rotate_together(const Reduction& reduction, const Vector& observed,
                                   const Index columns, const std::vector<Entry>& alike) {
  const auto count = static_cast<Index>(alike.front().rows.size());
  const Index width = count * (columns + 1);
  Matrix stacked = Matrix::Zero(static_cast<Index>(alike.size()), width);
  for (Index f = 0; f < stacked.rows(); ++f) {
    for (Index j = 0; j < count; ++j) {
      for (Sparse::InnerIterator entry(reduction.x, alike[f].rows[j]); entry; ++entry) {
        stacked(f, entry.col() * count + j) = entry.value();
      }
      stacked(f, columns * count + j) = observed[alike[f].rows[j]];
    }
  }
  const Matrix rotated = Eigen::HouseholderQR<Matrix>(stacked)
                             .matrixQR()
                             .topRows(width)
                             .triangularView<Eigen::Upper>();
  std::vector<Entry> entries(width, alike.front());
  for (Index f = 0; f < width; ++f) {
    entries[f].weight = static_cast<double>(alike.size()) / static_cast<double>(width);
    entries[f].data.resize(count, columns + 1);
    Eigen::Map<Vector>(entries[f].data.data(), width) = rotated.row(f);
  }
  return entries;
}

// The stand-ins are dense, so they pay only where they hold fewer numbers than the families do.
std::vector<Entry> compress(const Reduction& reduction, const Vector& observed,
                            const std::vector<Entry>& entries) {
  const int* const used = reduction.x.innerIndexPtr();
  const Index filled = reduction.x.nonZeros();
  const Index columns = filled == 0 ? 0 : *std::max_element(used, used + filled) + 1;
  const Index gain = std::max<Index>(2, columns * reduction.x.rows() / (4 * filled + 1));
  std::map<std::vector<double>, std::vector<Entry>> by_design;
  for (const Entry& entry : entries) by_design[design_key(reduction, entry)].push_back(entry);
  std::vector<Entry> result;
  for (auto& [design, alike] : by_design) {
    if (alike.size() > gain * alike.front().rows.size() * (columns + 1)) {
      alike = rotate_together(reduction, observed, columns, alike);
    }
    result.insert(result.end(), alike.begin(), alike.end());
  }
  return result;
}

// Families of rare shapes would leave most lanes empty, so they share one that covers them all.
std::map<Shape, std::vector<Entry>> merge_rare(std::map<Shape, std::vector<Entry>> by_shape) {
  Shape covering;
  std::vector<Entry> rare;
  for (auto group = by_shape.begin(); group != by_shape.end();) {
    if (group->second.size() >= 2 * kLanes) {
      ++group;
      continue;
    }
    Shape both;
    std::set_union(covering.begin(), covering.end(), group->first.begin(), group->first.end(),
                   std::back_inserter(both));
    covering = both;
    rare.insert(rare.end(), group->second.begin(), group->second.end());
    group = by_shape.erase(group);
  }
  for (const Entry& entry : rare) by_shape[covering].push_back(entry);
  return by_shape;
}

class Packer {
 public:
  Packer(const Reduction& reduction, const Vector& observed, Batches& batches)
      : reduction_(reduction), observed_(observed), batches_(batches), varies_(reduction.x.cols()) {
    for (const int j : reduction.varying) varies_[j] = true;
  }

  void add_group(const int pattern, const Shape& shape, std::vector<Entry>& entries) {
    std::stable_sort(entries.begin(), entries.end(),
                     [](const Entry& a, const Entry& b) { return a.rows[0] < b.rows[0]; });
    batches_.groups.push_back({pattern, shape, slots_for(static_cast<Index>(entries.size()))});
    for (std::size_t start = 0; start < entries.size(); start += kLanes) {
      const auto first = static_cast<int>(batches_.y.size());
      batches_.y.resize(first + shape.size() * kLanes, 0.0);
      batches_.source.resize(batches_.y.size(), -1);
      batches_.z.resize(batches_.y.size() * reduction_.width, 0.0);
      for (int lane = 0; lane < kLanes; ++lane) {
        const bool used = start + lane < entries.size();
        batches_.weight.push_back(used ? entries[start + lane].weight : 0);
        if (used) add_entry(entries[start + lane], shape, first + lane);
      }
    }
  }

  void finish() {
    const auto rows = static_cast<int>(batches_.y.size());
    const auto padding = static_cast<int>(reduction_.pooled_count.size());
    Entries levels;
    for (int i = 0; i < rows; ++i) {
      const int source = batches_.source[i];
      levels.emplace_back(i, source < 0 ? padding : reduction_.level[source], 1.0);
    }
    batches_.level = LaneDesign(sparse_matrix(rows, padding + 1, levels));
    batches_.steady_x = LaneDesign(sparse_matrix(rows, reduction_.x.cols(), steady_));
    batches_.varying_x = LaneDesign(sparse_matrix(rows, reduction_.x.cols(), varying_));
  }

 private:
  void add_entry(const Entry& entry, const Shape& shape, const int first) {
    const Index width = reduction_.width;
    for (int j = 0, slot = 0; j < static_cast<int>(entry.rows.size()); ++j, ++slot) {
      while (shape[slot] != entry.shape[j]) ++slot;
      const int place = first + slot * kLanes;
      const int row = batches_.source[place] = entry.rows[j];
      for (Index a = 0; a < width; ++a) {
        batches_.z[(place / kLanes * width + a) * kLanes + place % kLanes] =
            reduction_.z[row * width + a];
      }
      if (entry.data.size() > 0) {
        const auto columns = static_cast<int>(entry.data.cols()) - 1;
        for (int k = 0; k < columns; ++k) add_x(place, k, entry.data(j, k));
        batches_.y[place] = entry.data(j, columns);
        continue;
      }
      for (Sparse::InnerIterator x(reduction_.x, row); x; ++x) add_x(place, x.index(), x.value());
      if (observed_.size() > 0) batches_.y[place] = observed_[row];
    }
  }

  void add_x(const int place, const int column, const double value) {
    if (value != 0) (varies_[column] ? varying_ : steady_).emplace_back(place, column, value);
  }

  const Reduction& reduction_;
  const Vector& observed_;
  Batches& batches_;
  std::vector<bool> varies_;
  Entries steady_, varying_;
};

}  // namespace

Batches::Batches(const Model& model, const Reduction& reduction, const Vector& observed) {
  std::vector<std::map<Shape, std::vector<Entry>>> by_pattern(model.families.kernels.size());
  for (std::size_t f = 0; f < model.families.size(); ++f) {
    const Entry entry = family_entry(model, reduction, f);
    if (!entry.rows.empty()) by_pattern[model.families.pattern[f]][entry.shape].push_back(entry);
  }
  Packer packer(reduction, observed, *this);
  for (std::size_t pattern = 0; pattern < by_pattern.size(); ++pattern) {
    for (auto& [shape, entries] : by_pattern[pattern]) {
      if (observed.size() > 0) entries = compress(reduction, observed, entries);
    }
    for (auto& [shape, entries] : merge_rare(std::move(by_pattern[pattern]))) {
      packer.add_group(static_cast<int>(pattern), shape, entries);
    }
  }
  packer.finish();
}

}  // namespace heritwin::hlm
