#include "sem/sample.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace heritwin::sem {
namespace {

// Fewer families are quicker to evaluate one by one than through their cross-products.
constexpr std::size_t kFewestPooled = 3;
// With fewer blocks, a pattern's outline costs more than it saves.
constexpr std::size_t kFewestOutlined = 3;
constexpr double kMaxStoredNumbers = 1.5e8;

enum CellKind : char { kMissing, kExact, kInterval };

// By trait within member.
void find_kinds(const Observations& data, const Index row, const Index members,
                std::vector<char>& kinds) {
  kinds.clear();
  for (Index person = row; person < row + members; ++person) {
    for (Index trait = 0; trait < data.y.cols(); ++trait) {
      const CellKind seen = data.is_exact(person, trait) ? kExact : kInterval;
      kinds.push_back(std::isnan(data.y(person, trait)) ? kMissing : seen);
    }
  }
}

// Extends the pattern's `sources` with those that are new.
void list_loads(const Design& design, const Index row, Block& block, std::vector<int>& sources) {
  for (int cell = 0; cell < block.size(); ++cell) {
    const auto [member, trait] = block.cells[cell];
    for (const auto& [source, column] : design.entries[trait]) {
      const double weight = design.basis(row + member, column);
      if (weight == 0) continue;
      const auto local = std::find(sources.begin(), sources.end(), source) - sources.begin();
      if (local == static_cast<Index>(sources.size())) sources.push_back(source);
      block.loads.push_back({cell, member, source, static_cast<int>(local), weight});
    }
  }
}

Block new_block(const Design& design, const int family, const std::vector<char>& kinds) {
  Block block;
  block.pattern = design.families.pattern[family];
  block.shape = design.shape[family];
  block.members = design.families.members(family);
  block.exact = std::count(kinds.begin(), kinds.end(), kExact);
  const int traits = static_cast<int>(design.entries.size());
  for (const CellKind kind : {kExact, kInterval}) {
    for (int i = 0; i < static_cast<int>(kinds.size()); ++i) {
      if (kinds[i] == kind) block.cells.push_back({i / traits, i % traits});
    }
  }
  return block;
}

// A stable counting sort of `families` by their `keys`, which are not negative.
std::vector<int> sorted_by(const std::vector<int>& keys, const std::vector<int>& families) {
  if (keys.empty()) return {};
  std::vector<int> next(*std::max_element(keys.begin(), keys.end()) + 2);
  for (const int family : families) ++next[keys[family] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<int> sorted(families.size());
  for (const int family : families) sorted[next[keys[family]]++] = family;
  return sorted;
}

void sort_into_blocks(Sample& sample) {
  const Design& design = sample.design;
  std::vector<int> order(design.families.size());
  std::iota(order.begin(), order.end(), 0);
  order = sorted_by(design.families.pattern, sorted_by(design.shape, order));
  sample.sources.resize(design.families.kernels.size());
  std::map<std::vector<char>, int> known;
  std::vector<char> kinds;
  for (const int family : order) {
    const int shape = design.shape[family];
    find_kinds(sample.data, sample.first_row(family), design.families.members(family), kinds);
    if (*std::max_element(kinds.begin(), kinds.end()) == kMissing) continue;
    if (!known.empty() && sample.blocks.back().shape != shape) known.clear();
    const auto [entry, is_new] = known.try_emplace(kinds, static_cast<int>(sample.blocks.size()));
    if (is_new) {
      Block& block = sample.blocks.emplace_back(new_block(design, family, kinds));
      list_loads(design, sample.first_row(family), block, sample.sources[block.pattern]);
    }
    sample.block_of[family] = entry->second;
    sample.blocks[entry->second].families.push_back(family);
  }
}

void draw_outlines(Sample& sample) {
  std::vector<std::size_t> counts(sample.sources.size());
  for (const Block& block : sample.blocks) ++counts[block.pattern];
  sample.outlines.resize(counts.size());
  std::vector<int> places;  // by source within member
  for (Block& block : sample.blocks) {
    if (counts[block.pattern] < kFewestOutlined) continue;
    Block& outline = sample.outlines[block.pattern];
    const std::size_t sources = sample.sources[block.pattern].size();
    if (outline.cells.empty()) places.assign(sources * block.members, -1);
    outline.pattern = block.pattern;
    block.has_outline = true;
    for (Load& load : block.loads) {
      int& place = places[load.member * sources + load.local];
      if (place < 0) {
        place = static_cast<int>(outline.size());
        outline.cells.push_back(block.cells[load.cell]);
        outline.loads.push_back({place, load.member, load.source, load.local, 1});
      }
      load.place = place;
    }
  }
}

// The width of a block's cross-products, or 0 if it has none. With the many levels of a factor they
// can outnumber the products of the families' own few entries.
Index pooled_width(const Sample& sample, const Block& block) {
  if (sample.data.has_intervals() || block.families.size() < kFewestPooled) return 0;
  const Index width = block.members * sample.x.cols() + block.size();
  const Index entries =
      block.members * static_cast<Index>(sample.x.size()) / sample.x.rows() + block.size();
  return width * width < 4 * static_cast<Index>(block.families.size()) * entries * entries ? width
                                                                                           : 0;
}

Matrix cross_products(const Sample& sample, const Block& block, const Index width) {
  const auto p = static_cast<int>(sample.x.cols());
  Matrix products = Matrix::Zero(width, width);
  std::vector<SparseRows::Entry> values(width);
  for (const int family : block.families) {
    const double weight = sample.design.families.weight[family];
    if (weight == 0) continue;
    const Index row = sample.first_row(family);
    SparseRows::Entry* next = values.data();
    for (int member = 0; member < block.members; ++member) {
      for (const auto& [j, x] : sample.x.row(row + member)) *next++ = {member * p + j, x};
    }
    auto at = static_cast<int>(block.members * p);
    for (const auto& [member, trait] : block.cells) {
      *next++ = {at++, sample.data.y(row + member, trait)};
    }
    add_outer_product(SparseRows::Row{values.data(), next}, weight, products);
  }
  return products.selfadjointView<Eigen::Lower>();
}

std::vector<int> order_coefficients(const SparseRows& x, const Observations& data) {
  std::vector<Index> counts(x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    for (const SparseRows::Entry& entry : x.row(i)) ++counts[entry.column];
  }
  std::vector<int> order;
  for (int k = 0; k < data.coefficient_count(); ++k) {
    if (!std::binary_search(data.aliased.begin(), data.aliased.end(), k)) order.push_back(k);
  }
  std::stable_sort(order.begin(), order.end(), [&](const int a, const int b) {
    return counts[a % x.cols()] < counts[b % x.cols()];
  });
  return order;
}

std::vector<std::pair<int, int>> column_ranges(const std::vector<int>& coefficients,
                                               const Observations& data) {
  const auto p = static_cast<int>(data.x.cols());
  std::vector<std::pair<int, int>> ranges(data.y.cols(), {p, -1});
  for (const int k : coefficients) {
    auto& [first, last] = ranges[k / p];
    first = std::min(first, k % p);
    last = std::max(last, k % p);
  }
  return ranges;
}

void check_memory(const Sample& sample) {
  double numbers = 0;
  for (const Block& block : sample.blocks) {
    numbers += std::pow(pooled_width(sample, block), 2) + std::pow(block.size(), 2);
  }
  if (numbers > kMaxStoredNumbers) {
    throw std::length_error(
        "The covariates and the patterns of families and missing values need more than 150 million "
        "cross-products, which is the limit. Use fewer covariates or fewer traits.");
  }
}

}  // namespace

Sample::Sample(const Design& design_given, Observations data_given)
    : design(design_given),
      data(std::move(data_given)),
      x(data.x),
      elimination_order(order_coefficients(x, data)),
      used_columns(column_ranges(elimination_order, data)),
      block_of(design.families.size(), -1) {
  for (const Kernels& pattern : design.families.kernels) {
    std::vector<int>& active = kernels.emplace_back();
    for (int k = 0; k < static_cast<int>(pattern.size()); ++k) {
      if (!pattern[k].isZero(0)) active.push_back(k);
    }
  }
  sort_into_blocks(*this);
  check_memory(*this);
  draw_outlines(*this);
  weigh();
}

void Sample::weigh() {
  for (Block& block : blocks) {
    block.weight = 0;
    for (const int family : block.families) block.weight += design.families.weight[family];
    const Index width = pooled_width(*this, block);
    if (width > 0) block.products = cross_products(*this, block, width);
  }
}

void Sample::fill_covariance(const Block& block, const Vector& moments, Matrix& covariance) const {
  covariance.setZero(block.size(), block.size());
  for_each_term(block, [&](const int moment, const int row, const int column, const double factor) {
    covariance(row, column) += factor * moments[moment];
  });
  finish_covariance(block, covariance);
}

void Sample::finish_covariance(const Block& block, Matrix& covariance) const {
  for (Index j = 0; j < block.size(); ++j) {
    for (Index i = 0; i < j; ++i) covariance(i, j) = covariance(j, i);
    if (data.errors.rows() == 0 || block.families.empty()) continue;
    const auto [member, trait] = block.cells[j];
    covariance(j, j) += data.errors(first_row(block.families.front()) + member, trait);
  }
}

void Sample::add_moment_slopes(const Block& block, const Matrix& slopes, Vector& gradient) const {
  for_each_term(block, [&](const int moment, const int row, const int column, const double factor) {
    gradient[moment] += (row == column ? 1 : 2) * factor * slopes(row, column);
  });
}

}  // namespace heritwin::sem
