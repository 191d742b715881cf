#include "sem/terms.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace heritwin::sem {
namespace {

using Key = std::uint64_t;

// The block of some of a family's cells, which are numbered over traits within members.
Block select_cells(const Block& whole, const int family, const int traits, const int first,
                   const int second) {
  Block part;
  part.pattern = whole.pattern;
  part.shape = whole.shape;
  part.members = whole.members;
  part.families = {family};
  for (int cell = 0; cell < whole.size(); ++cell) {
    const int number = whole.cells[cell].member * traits + whole.cells[cell].trait;
    if (number != first && number != second) continue;
    for (Load load : whole.loads) {
      if (load.cell != cell) continue;
      load.cell = static_cast<int>(part.size());
      part.loads.push_back(load);
    }
    part.cells.push_back(whole.cells[cell]);
    if (cell < whole.exact) ++part.exact;
  }
  return part;
}

// A cell's place in its family and its kind, in 19 bits.
Key cell_key(const Observations& data, const int cell, const int before) {
  if (cell < 0) return 0;
  const Index traits = data.y.cols();
  return 2 * static_cast<Key>(cell - before + 1) +
         (data.is_exact(cell / traits, cell % traits) ? 1 : 0);
}

// All that a term's deviance depends on, apart from its block.
void list_values(const Sample& sample, const Block& block, const int family,
                 std::vector<double>& values) {
  const Observations& data = sample.data;
  values.clear();
  for (const auto& [member, trait] : block.cells) {
    const Index person = sample.first_row(family) + member;
    const int lower = data.lower(person, trait);
    const int upper = data.upper(person, trait);
    values.push_back(lower);
    values.push_back(upper);
    if (lower == kLimitAtValue || upper == kLimitAtValue) values.push_back(data.y(person, trait));
    for (const auto& [j, x] : sample.covariates(person, trait)) {
      values.push_back(x);
      values.push_back(j);
    }
    values.push_back(kInfinity);
  }
}

Key hash_of(const std::vector<double>& values) {
  Key hash = 0;
  for (const double signed_value : values) {
    const double value = signed_value + 0.0;  // Minus zero equals zero.
    Key bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    hash = (hash ^ bits ^ bits >> 32U) * 0x9E3779B97F4A7C15U;
  }
  return hash ^ hash >> 32U;
}

}  // namespace

Terms::Terms(const Sample& sample_given, const Division& division, Progress& progress)
    : sample(sample_given), most_integrated(division.most_integrated) {
  list_terms(division, progress);
  if (sample.data.has_intervals()) merge_equal_terms(progress);
  weigh(division);
}

void Terms::weigh(const Division& division) {
  if (division.first.empty()) gaps = find_gaps(sample);
  for (Term& term : distinct) term.weight = 0;
  auto pair = division.weight.begin();
  for (Term& term : by_family) {
    term.weight =
        sample.design.families.weight[term.family] * (term.block < whole_blocks_ ? 1 : *pair++);
    if (term.merged_into >= 0) distinct[term.merged_into].weight += term.weight;
  }
}

bool Terms::are_approximate() const {
  return std::any_of(blocks.begin(), blocks.end(), [&](const Block* const block) {
    return block->size() - block->exact > most_integrated;
  });
}

void Terms::list_terms(const Division& division, Progress& progress) {
  const Families& families = sample.design.families;
  const int traits = static_cast<int>(sample.data.y.cols());
  // Whole blocks keep the sample's order, which CurvatureSum needs.
  const auto is_whole = [&](const int family) {
    return division.whole.empty() || division.whole[family] != 0;
  };
  std::vector<int> number_of_whole;
  for (const Block& block : sample.blocks) {
    number_of_whole.push_back(static_cast<int>(blocks.size()));
    if (std::any_of(block.families.begin(), block.families.end(), is_whole))
      blocks.push_back(&block);
  }
  whole_blocks_ = static_cast<int>(blocks.size());
  std::unordered_map<Key, int> number_of_pair;
  by_family.reserve(families.size() + division.first.size());
  std::size_t pair = 0;
  for (int family = 0; family < static_cast<int>(families.size()); ++family) {
    const int own = sample.block_of[family];
    progress.advance(0);
    if (own >= 0 && is_whole(family)) by_family.push_back({number_of_whole[own], family});
    const int before = families.first_row[family] * traits;
    const Index end = before + families.members(family) * traits;
    for (; pair < division.first.size() && division.first[pair] < end; ++pair) {
      const int first = division.first[pair];
      const int second = division.second[pair];
      const Key key = static_cast<Key>(sample.design.shape[family]) << 38U |
                      cell_key(sample.data, first, before) << 19U |
                      cell_key(sample.data, second, before);
      const auto [entry, is_new] = number_of_pair.try_emplace(key, static_cast<int>(blocks.size()));
      if (is_new) {
        blocks.push_back(&pairs_.emplace_back(
            select_cells(sample.blocks.at(own), family, traits, first - before, second - before)));
      }
      by_family.push_back({entry->second, family});
    }
  }
}

void Terms::merge_equal_terms(Progress& progress) {
  std::vector<std::size_t> ends(blocks.size() + 1);
  for (const Term& term : by_family) ++ends[term.block + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Term*> by_block(by_family.size());
  for (Term& term : by_family) by_block[ends[term.block]++] = &term;

  // A hash table of one block's distinct terms, which holds no values, since most terms are new.
  std::vector<std::pair<Key, int>> table;
  std::vector<double> values, others;
  for (std::size_t b = 0, i = 0; b < blocks.size(); ++b) {
    table.assign(2 * (ends[b] - i), {0, -1});
    for (; i < ends[b]; ++i) {
      Term& term = *by_block[i];
      progress.advance(0);
      list_values(sample, *blocks[b], term.family, values);
      const Key hash = hash_of(values);
      const auto is_same = [&](const int known) {
        list_values(sample, *blocks[b], distinct[known].family, others);
        return others == values;
      };
      std::size_t at = hash % table.size();
      while (table[at].second >= 0 && !(table[at].first == hash && is_same(table[at].second))) {
        at = at + 1 < table.size() ? at + 1 : 0;
      }
      if (table[at].second < 0) {
        table[at] = {hash, static_cast<int>(distinct.size())};
        distinct.push_back(term);
      }
      term.merged_into = table[at].second;
    }
  }
  distinct.shrink_to_fit();
}

}  // namespace heritwin::sem
