#include "scan/layout.h"

#include <cmath>
#include <numeric>
#include <string_view>

#include "scan/sheet.h"

namespace heritwin::scan {

void Layout::arrange() {
  loose_.resize(sample_.families->size());
  std::iota(loose_.begin(), loose_.end(), 0);
  sort_loose_families();
  place_loose_families();
  for (const Batch& batch : batches_) {
    for (Index value = 0; value < batch.families * batch.rotation->size(); ++value) {
      slot_of_.push_back(static_cast<int>(batch.first_slot + value % batch.families));
    }
  }
}

// Gaps fall at random, so each candidate is written down and only then counted, without a branch.
void Layout::find_gaps(const double* const y, std::vector<int>& gaps) {
  holes_.resize(slots_.size());
  int* const holes = holes_.data();
  gaps.clear();
  for (const Batch& batch : batches_) {
    const auto families = static_cast<int>(batch.families);
    const auto size = static_cast<int>(batch.rotation->size());
    const int* const rows = &rows_[batch.first_value];
    int found = 0;
    for (int place = 0; place < families; ++place) {
      double sum = y[rows[place]];
      if (size > 1) sum += y[rows[families + place]];
      for (int cell = 2; cell < size; ++cell) sum += y[rows[cell * families + place]];
      holes[found] = place;
      found += std::isnan(sum) ? 1 : 0;
    }
    std::size_t count = gaps.size();
    gaps.resize(count + static_cast<std::size_t>(found) * size);
    for (int i = 0; i < found; ++i) {
      for (int value = holes[i]; value < size * families; value += families) {
        gaps[count] = static_cast<int>(batch.first_value) + value;
        count += std::isnan(y[rows[value]]) ? 1 : 0;
      }
    }
    gaps.resize(count);
  }
}

void Layout::arrange(const Layout& complete, const std::vector<int>& gaps) {
  rotations_.trim();
  keep_whole_families(complete, gaps);
  for (const int gap : gaps) observed_[complete.cells_[gap]] = '\0';
  sort_loose_families();
  for (const int gap : gaps) observed_[complete.cells_[gap]] = '\1';
  place_loose_families();
  if (sample_.levels.size() > 0) copy_kept(complete, complete.cells_.data(), cells_.data());
  copy_kept(complete, complete.rows_.data(), rows_.data());
  for (std::size_t k = 0; k < kept_.size(); ++k) {
    copy_families(k, &complete.slots_[complete.batches_[kept_[k].batch].first_slot],
                  &slots_[batches_[k].first_slot]);
  }
}

void Layout::keep_whole_families(const Layout& complete, const std::vector<int>& gaps) {
  batches_.clear();
  kept_.clear();
  moves_.clear();
  loose_.clear();
  auto gap = gaps.begin();
  for (std::size_t number = 0; number < complete.batches_.size(); ++number) {
    const Batch& batch = complete.batches_[number];
    holes_.clear();
    for (; gap != gaps.end() && complete.slot_of_[*gap] < batch.first_slot + batch.families;
         ++gap) {
      const int slot = complete.slot_of_[*gap];
      if (!loose_.empty() && loose_.back() == complete.slots_[slot]) continue;
      loose_.push_back(complete.slots_[slot]);
      holes_.push_back(slot - static_cast<int>(batch.first_slot));
    }
    const Index whole = batch.families - static_cast<Index>(holes_.size());
    if (whole == 0) continue;
    const std::size_t first_move = moves_.size();
    list_moves(static_cast<int>(batch.families));
    const int pattern = sample_.families->pattern[complete.slots_[batch.first_slot]];
    const std::string_view all(observed_.data(), batch.rotation->cells.size());
    batches_.push_back({&rotations_.find(pattern, all), whole});
    kept_.push_back({number, first_move, moves_.size()});
  }
}

// The last of a batch's `families` is dropped if it has a gap, and otherwise fills the first hole.
void Layout::list_moves(const int families) {
  auto first = holes_.begin();
  auto end = holes_.end();
  for (int last = families - 1; first != end; --last) {
    if (*(end - 1) == last) {
      --end;
    } else {
      moves_.push_back({last, *first++});
    }
  }
}

void Layout::sort_loose_families() {
  const Families& families = *sample_.families;
  known_.resize(families.kernels.size());
  for (auto& listed : known_) listed.clear();
  places_.clear();
  for (const int family : loose_) {
    const std::string_view own(&observed_[families.first_row[family] * sample_.traits],
                               families.members(family) * sample_.traits);
    auto& listed = known_[families.pattern[family]];
    int batch = -1;
    for (const auto& [cells, number] : listed) {
      int differences = 0;
      for (std::size_t cell = 0; cell < own.size(); ++cell) differences |= own[cell] ^ cells[cell];
      batch = differences == 0 ? number : batch;
    }
    if (batch < 0 && own.find('\1') != std::string_view::npos) {
      batch = static_cast<int>(batches_.size());
      const Rotation& rotation = rotations_.find(families.pattern[family], own);
      batches_.push_back({&rotation, 0});
      if (rotations_.rotates() || rotation.size() <= kLargestSheet) {
        listed.emplace_back(own.data(), batch);
      }
    }
    places_.emplace_back(batch, batch < 0 ? 0 : static_cast<int>(batches_[batch].families++));
  }
}

void Layout::place_loose_families() {
  Index values = 0;
  Index slots = 0;
  for (Batch& batch : batches_) {
    batch.first_value = std::exchange(values, values + batch.families * batch.rotation->size());
    batch.first_slot = std::exchange(slots, slots + batch.families);
  }
  cells_.resize(values);
  rows_.resize(values);
  slots_.resize(slots);
  for (std::size_t i = 0; i < loose_.size(); ++i) {
    const auto [number, place] = places_[i];
    if (number < 0) continue;
    const Batch& batch = batches_[number];
    slots_[batch.first_slot + place] = loose_[i];
    Index at = batch.first_value + place;
    for (const int cell : batch.rotation->cells) {
      cells_[at] = sample_.families->first_row[loose_[i]] * sample_.traits + cell;
      rows_[at] = sample_.rows[cells_[at]];
      at += batch.families;
    }
  }
}

}  // namespace heritwin::scan
