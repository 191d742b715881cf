#ifndef HERITWIN_SCAN_COLUMNS_H
#define HERITWIN_SCAN_COLUMNS_H

#include <vector>

#include "scan/job.h"

namespace heritwin::scan {

// A trait that is ready to fit, and what its values showed among the people analysed.
struct Trait {
  const double* y = nullptr;
  const double* se = nullptr;    // null without known errors
  const double* next = nullptr;  // the following trait's values, if they can be read in place
  int coded = 0;                 // the values that were declared missing
  bool has_valid_errors = true;
  // Its distinct values if they are two, or three or four whole ones. Otherwise 0.
  int categories = 0;
  bool ends_in_code = false;
};

// Reads one trait after another. Only those that must be converted or transformed are copied.
class Columns {
 public:
  explicit Columns(const Job& job) : job_(job) {}

  // Valid until the next call.
  Trait read(Index trait);

 private:
  void copy(const Column& column, std::vector<double>& values) const;
  int remove_codes(const std::vector<double>* codes, std::vector<double>& values) const;
  void subtract_baseline(Index trait, Trait& result);
  bool match_errors(const double* se);
  int count_categories(const double* y) const;
  bool ends_in_code(const double* y) const;
  void replace_by_quantiles();

  const Job& job_;
  std::vector<double> values_, errors_, earlier_, quantiles_;
};

}  // namespace heritwin::scan

#endif
