// RcppParallel, as a system header: its older versions use what C++17 deprecates, and the warnings
// about that are not ours to mend.
#ifndef HERITWIN_CORE_RCPP_PARALLEL_H
#define HERITWIN_CORE_RCPP_PARALLEL_H

#pragma GCC system_header

// It also pulls in R's headers, whose short macro names would break the C++ library.
#ifndef R_NO_REMAP
#define R_NO_REMAP
#endif
#include <RcppParallel.h>

#endif
