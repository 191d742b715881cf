#ifndef HERITWIN_SCAN_LAYOUT_H
#define HERITWIN_SCAN_LAYOUT_H

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "scan/blocks.h"

namespace heritwin::scan {

// Families with one rotation. Their values are stored cell by cell.
struct Batch {
  const Rotation* rotation;
  Index families;
  Index first_value = 0, first_slot = 0;
};

// The order in which a trait's observed values are stored. That of a trait with gaps is made from
// the complete one: its whole families stay in their batches, and only the others are sorted anew.
class Layout {
 public:
  Layout(const Sample& sample, const bool rotates, const Progress& progress)
      : sample_(sample),
        rotations_(sample, rotates, progress),
        observed_(sample.rows.size(), '\1') {}

  void arrange();
  // Lists the places among the values at which `y` is missing, family by family.
  void find_gaps(const double* y, std::vector<int>& gaps);
  // `gaps` are those that `complete` has found.
  void arrange(const Layout& complete, const std::vector<int>& gaps);

  const Rotations& rotations() const { return rotations_; }
  // The first kept() of them hold whole families, and came from the complete layout.
  const std::vector<Batch>& batches() const { return batches_; }
  std::size_t kept() const { return kept_.size(); }
  std::size_t source_of(const std::size_t batch) const { return kept_[batch].batch; }
  // By value: its cell of the sample, and its row among the trait's. The kept batches have their
  // cells only if the sample has levels, since nothing else needs them.
  const std::vector<int>& cells() const { return cells_; }
  const std::vector<int>& rows() const { return rows_; }
  // The families that have a value, in the order in which they are stored.
  const std::vector<int>& slots() const { return slots_; }

  // Copies what the kept batches hold of an array that is by value.
  template <typename Value>
  void copy_kept(const Layout& complete, const Value* const from, Value* const to) const {
    for (std::size_t k = 0; k < kept_.size(); ++k) {
      const Batch& source = complete.batches_[kept_[k].batch];
      for (Index cell = 0; cell < source.rotation->size(); ++cell) {
        copy_families(k, from + source.first_value + cell * source.families,
                      to + batches_[k].first_value + cell * batches_[k].families);
      }
    }
  }

 private:
  // A batch of the complete layout. Its last whole families move into the places of those with
  // gaps.
  struct Kept {
    std::size_t batch, first_move, last_move;
  };
  struct Move {
    int from, to;
  };

  template <typename Value>
  void copy_families(const std::size_t k, const Value* const from, Value* const to) const {
    std::copy_n(from, batches_[k].families, to);
    for (std::size_t i = kept_[k].first_move; i < kept_[k].last_move; ++i) {
      to[moves_[i].to] = from[moves_[i].from];
    }
  }
  void keep_whole_families(const Layout& complete, const std::vector<int>& gaps);
  void list_moves(int families);
  void sort_loose_families();
  void place_loose_families();

  const Sample& sample_;
  Rotations rotations_;
  std::string observed_;  // by cell
  std::vector<Batch> batches_;
  std::vector<int> cells_, rows_, slots_;
  std::vector<int> slot_of_;  // by value, in a complete layout
  std::vector<Kept> kept_;
  std::vector<Move> moves_;
  std::vector<int> holes_;  // the places in one batch of the families with gaps
  // The families that are to be sorted, and then the batch of each and its place there.
  std::vector<int> loose_;
  std::vector<std::pair<int, int>> places_;
  // By pattern, the cells of each of its batches. They are few, so a short list beats a map.
  std::vector<std::vector<std::pair<const char*, int>>> known_;
};

}  // namespace heritwin::scan

#endif
