#include "learn/moments.h"

#include <algorithm>
#include <cmath>

namespace heritwin::learn {

Matrix column_moments(const MatrixView& values) {
  Matrix moments(values.cols(), 5);
  const auto is_known = [](const double value) { return std::isfinite(value); };
  for (Index j = 0; j < values.cols(); ++j) {
    const double* const end = values.col(j).data() + values.rows();
    const double* const first = std::find_if(values.col(j).data(), end, is_known);
    // Sums about one of the values keep their precision, and leave a constant with no spread.
    const double origin = first < end ? *first : 0;
    double count = 0;
    double shift = 0;
    for (const double* value = first; value < end; ++value) {
      count += is_known(*value) ? 1 : 0;
      shift += is_known(*value) ? *value - origin : 0;
    }
    shift /= count;
    double squares = 0;
    double cubes = 0;
    double fourths = 0;
    for (const double* value = first; value < end; ++value) {
      const double deviation = is_known(*value) ? *value - origin - shift : 0;
      const double square = deviation * deviation;
      squares += square;
      cubes += square * deviation;
      fourths += square * square;
    }
    moments.row(j) << count, origin + shift, squares, cubes, fourths;
  }
  return moments;
}

}  // namespace heritwin::learn
