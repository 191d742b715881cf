#include "scan/blocks.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "matrix/spectrum.h"

namespace heritwin::scan {
namespace {

constexpr Index kMostHeld = 4'000'000;
// R refuses all that could pass this but for a behaviour's gaps, which it cannot foresee.
constexpr Index kLargestBlock = 1000;

// A member who has a value, and a bit for each trait that they have.
struct Member {
  int position;
  unsigned traits;
};

using Members = std::vector<Member>;

// Adjacent rotated members, with the traits that each has and their kernels by component.
struct Block {
  std::vector<unsigned> traits;
  Kernels kernels;
};

// The rotation of the members, which serves all of their traits.
struct Division {
  Matrix basis;  // empty where the pedigree's own eigenvectors serve
  std::vector<Block> blocks;
};

Members observed_members(const std::string_view observed, const int traits) {
  Members members;
  for (int position = 0; position * traits < static_cast<int>(observed.size()); ++position) {
    unsigned bits = 0;
    for (int t = 0; t < traits; ++t) bits |= observed[position * traits + t] != 0 ? 1U << t : 0;
    if (bits != 0) members.push_back({position, bits});
  }
  return members;
}

Matrix among(const Matrix& kernel, const Members& members) {
  const auto size = static_cast<Index>(members.size());
  Matrix part(size, size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) part(i, j) = kernel(members[i].position, members[j].position);
  }
  return part;
}

// Whether swapping two members leaves every kernel as it is.
bool are_exchangeable(const Kernels& kernels, const Index a, const Index b) {
  for (const Matrix& kernel : kernels) {
    if (kernel(a, a) != kernel(b, b)) return false;
    for (Index other = 0; other < kernel.rows(); ++other) {
      if (other != a && other != b && kernel(other, a) != kernel(other, b)) return false;
    }
  }
  return true;
}

std::vector<std::vector<int>> exchangeable_sets(const Kernels& kernels, const Members& members,
                                                const bool join) {
  std::vector<std::vector<int>> sets;
  for (int i = 0; i < static_cast<int>(members.size()); ++i) {
    const auto set = std::find_if(sets.begin(), sets.end(), [&](const std::vector<int>& known) {
      return join && members[known.front()].traits == members[i].traits &&
             are_exchangeable(kernels, known.front(), i);
    });
    if (set == sets.end()) {
      sets.push_back({i});
    } else {
      set->push_back(i);
    }
  }
  return sets;
}

// The sets' sums come first and form one block. Each Helmert contrast within a set is independent
// of everything else.
Division divide_into_sets(const Kernels& pattern, const Members& members, const bool join) {
  Kernels kernels;
  for (const Matrix& kernel : pattern) kernels.push_back(among(kernel, members));
  const auto sets = exchangeable_sets(kernels, members, join);
  const auto count = static_cast<Index>(sets.size());
  const Index size = kernels.front().rows();
  Division division{Matrix::Zero(size, size), std::vector<Block>(1)};
  for (Index sum = 0, contrast = count; sum < count; ++sum) {
    const std::vector<int>& set = sets[sum];
    for (const int member : set) division.basis(member, sum) = 1 / std::sqrt(set.size());
    division.blocks.front().traits.push_back(members[set.front()].traits);
    for (std::size_t k = 1; k < set.size(); ++k, ++contrast) {
      const double unit = 1 / std::sqrt(k * (k + 1));
      for (std::size_t j = 0; j < k; ++j) division.basis(set[j], contrast) = unit;
      division.basis(set[k], contrast) = -unit * static_cast<double>(k);
      Block& block = division.blocks.emplace_back(Block{{members[set.front()].traits}, {}});
      for (const Matrix& kernel : kernels) {
        block.kernels.emplace_back(1, 1)(0) = kernel(set[0], set[0]) - kernel(set[0], set[1]);
      }
    }
  }
  const auto sums = division.basis.leftCols(count);
  for (const Matrix& kernel : kernels) {
    const Matrix half = kernel.lazyProduct(sums);
    division.blocks.front().kernels.emplace_back(sums.transpose().lazyProduct(half));
  }
  return division;
}

// E is the identity in any basis, so A's eigenvectors leave nothing but single values.
Division divide_into_eigenvectors(const Matrix& additive, const Members& members,
                                  const Eigenbasis& whole, const matrix::PassKernel pass,
                                  const Progress& progress) {
  const auto size = static_cast<Index>(members.size());
  Division division;
  Vector values = Eigen::Map<const Vector>(whole.values, size);
  if (size < additive.rows()) {
    matrix::Square observed{additive.data(), additive.rows(), {}};
    for (const Member& member : members) observed.places.push_back(member.position);
    Progress uncounted(&progress);
    matrix::Spectrum spectrum = matrix::find_spectrum(observed, pass, uncounted);
    values = spectrum.values;
    division.basis = std::move(spectrum.vectors);
  }
  for (Index i = 0; i < size; ++i) {
    division.blocks.push_back(
        {{members.front().traits}, {Matrix::Constant(1, 1, values[i]), Matrix::Ones(1, 1)}});
  }
  return division;
}

struct Cell {
  Index member;
  int trait;
};

void add_cells(const unsigned traits, const Index member, std::vector<Cell>& cells) {
  for (int t = 0; (traits >> t) != 0; ++t) {
    if (((traits >> t) & 1U) != 0) cells.push_back({member, t});
  }
}

Shape shape_of(const Block& block, const int traits) {
  std::vector<Cell> cells;
  for (Index i = 0; i < block.kernels.front().rows(); ++i) add_cells(block.traits[i], i, cells);
  Shape shape{static_cast<int>(cells.size()), {}};
  for (const Matrix& kernel : block.kernels) {
    for (Index moment = 0; moment < triangle_size(traits); ++moment) {
      for (const Cell& s : cells) {
        for (const Cell& r : cells) {
          const bool is_own = sem::triangle_index(r.trait, s.trait, traits) == moment;
          // Rounded, so that equal shapes compare equal however they were reached.
          const double entry = std::round(kernel(r.member, s.member) * 0x1p42) * 0x1p-42;
          shape.kernels.push_back(is_own ? entry : 0);
        }
      }
    }
  }
  return shape;
}

// Each trait is rotated as its members are.
Matrix basis_of_cells(const double* const basis, const Members& members,
                      const std::vector<Block>& blocks) {
  std::vector<Cell> cells;
  std::vector<Cell> rotated;
  Index size = 0;
  for (const Block& block : blocks) {
    for (const unsigned traits : block.traits) add_cells(traits, size++, rotated);
  }
  for (Index i = 0; i < size; ++i) add_cells(members[i].traits, i, cells);
  Matrix result(cells.size(), cells.size());
  for (Index j = 0; j < result.cols(); ++j) {
    for (Index i = 0; i < result.rows(); ++i) {
      const bool is_same = cells[i].trait == rotated[j].trait;
      result(i, j) = is_same ? basis[rotated[j].member * size + cells[i].member] : 0;
    }
  }
  return result;
}

}  // namespace

const Rotation& Rotations::find(const int pattern, const std::string_view observed) {
  const auto [entry, is_new] = known_.try_emplace({pattern, std::string(observed)});
  Rotation& rotation = entry->second;
  if (!is_new) return rotation;
  for (int cell = 0; cell < static_cast<int>(observed.size()); ++cell) {
    if (observed[cell] != 0) rotation.cells.push_back(cell);
  }
  const Kernels& kernels = sample_.families->kernels[pattern];
  const Members members = observed_members(observed, sample_.traits);
  const Eigenbasis whole = sample_.eigenbases.empty() ? Eigenbasis{} : sample_.eigenbases[pattern];
  const auto is_like_first = [&](const Member& m) { return m.traits == members.front().traits; };
  const bool is_diagonal = rotate_ && whole.vectors != nullptr &&
                           std::all_of(members.begin(), members.end(), is_like_first);
  if (!is_diagonal && rotation.size() > kLargestBlock) {
    throw std::length_error(
        "In a family this large, everyone must have both the trait and the behaviour, or neither.");
  }
  Division division = is_diagonal ? divide_into_eigenvectors(kernels.front(), members, whole,
                                                             sample_.pass, progress_)
                                  : divide_into_sets(kernels, members, rotate_);
  for (const Block& block : division.blocks) {
    rotation.shapes.push_back(number_shape(shape_of(block, sample_.traits)));
  }
  rotation.is_sum_and_difference =
      !is_diagonal && rotation.size() == 2 && division.blocks.size() == 2;
  const bool is_shared = division.basis.size() == 0;
  if (rotation.size() > static_cast<Index>(members.size())) {
    const double* const basis = is_shared ? whole.vectors : division.basis.data();
    rotation.own_basis = basis_of_cells(basis, members, division.blocks);
  } else if (is_shared) {
    rotation.shared_basis = whole.vectors;
  } else {
    rotation.own_basis = std::move(division.basis);
  }
  held_ += rotation.own_basis.size() + rotation.size();
  return rotation;
}

int Rotations::number_shape(Shape shape) {
  const auto [entry, is_new] = numbers_.try_emplace(shape.kernels, shapes_.size());
  if (is_new) {
    held_ += 2 * static_cast<Index>(shape.kernels.size()) + 16;
    shapes_.push_back(std::move(shape));
  }
  return entry->second;
}

void Rotations::trim() {
  if (held_ < kMostHeld) return;
  known_.clear();
  numbers_.clear();
  shapes_.clear();
  held_ = 0;
}

}  // namespace heritwin::scan
