#ifndef HERITWIN_SCAN_RENDER_H
#define HERITWIN_SCAN_RENDER_H

#include "core/linear_algebra.h"

namespace heritwin::scan {

// A mesh as it is seen. Each matrix is width x height.
struct Rendering {
  Eigen::MatrixXi vertex;  // the nearest, counted from 1, or 0 where the mesh is not
  Matrix light;            // from 0 to 1
  Matrix shade;
};

// `points` has a row per vertex: pixels to the right, down, and towards the viewer. `faces` counts
// from 0. `shade` is by vertex, and is blended over the faces.
Rendering render(const Matrix& points, const Eigen::MatrixXi& faces, const Vector& shade,
                 Index width, Index height);

}  // namespace heritwin::scan

#endif
