#ifndef HERITWIN_SEM_ESTIMATOR_H
#define HERITWIN_SEM_ESTIMATOR_H

#include <memory>
#include <optional>

#include "sem/restriction.h"
#include "sem/terms.h"

namespace heritwin::sem {

// What an estimator maximises: the FamilyLikelihood of the terms, with any restriction.
std::unique_ptr<SampleLikelihood> family_likelihood(const Terms& terms,
                                                    const std::optional<Restriction>& restriction,
                                                    Progress& progress, int threads = 1);

}  // namespace heritwin::sem

#endif
