#ifndef HERITWIN_SEM_RIVALS_H
#define HERITWIN_SEM_RIVALS_H

#include <vector>

#include "sem/limit_search.h"

namespace heritwin::sem {

// A weak component can take several shapes that fit almost alike, as a factor of C can load on
// these traits or on those. Each shape has its own valley of the deviance, and a search stays in
// the one that it starts from, while an interval must span them all.
class Rivals {
 public:
  Rivals() = default;
  Rivals(const Summit& summit, const Problem& problem, const Factor& information);

  // The farthest of the limits that find_limit() reaches from the summit and from its rivals.
  Limit farthest_limit(const Summit& summit, const Problem& problem, const Goal& goal) const;

 private:
  std::vector<Vector> starts_;
};

}  // namespace heritwin::sem

#endif
