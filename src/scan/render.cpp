#include "scan/render.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace heritwin::scan {
namespace {

using Triple = Eigen::Vector3d;

Triple cross(const Triple& a, const Triple& b) {
  return {a.y() * b.z() - a.z() * b.y(), a.z() * b.x() - a.x() * b.z(),
          a.x() * b.y() - a.y() * b.x()};
}

// Lambert's law, with the lamp a little above the viewer. The faces may be wound either way.
Vector vertex_light(const Matrix& points, const Eigen::MatrixXi& faces) {
  Eigen::Matrix3Xd normals = Eigen::Matrix3Xd::Zero(3, points.rows());
  for (Index face = 0; face < faces.rows(); ++face) {
    const auto corner = [&](const int k) { return Triple(points.row(faces(face, k))); };
    const Triple normal = cross(corner(1) - corner(0), corner(2) - corner(0));
    for (int k = 0; k < 3; ++k) normals.col(faces(face, k)) += normal;
  }
  const Triple lamp = Triple(0, -0.3, 1).normalized();
  Vector light(points.rows());
  for (Index vertex = 0; vertex < light.size(); ++vertex) {
    light[vertex] = std::abs(normals.col(vertex).normalized().dot(lamp));
  }
  return light;
}

// The first and the last of `count` pixels whose centres lie among three coordinates.
std::array<Index, 2> pixels_within(const Triple& at, const Index count) {
  const auto last = static_cast<double>(count - 1);
  return {static_cast<Index>(std::clamp(std::ceil(at.minCoeff() - 0.5), 0.0, last + 1)),
          static_cast<Index>(std::clamp(std::floor(at.maxCoeff() - 0.5), -1.0, last))};
}

}  // namespace

// Each pixel keeps the face that is nearest to the viewer.
Rendering render(const Matrix& points, const Eigen::MatrixXi& faces, const Vector& shade,
                 const Index width, const Index height) {
  const Vector light = vertex_light(points, faces);
  Rendering out{Eigen::MatrixXi::Zero(width, height), Matrix::Ones(width, height),
                Matrix::Ones(width, height)};
  Matrix nearest = Matrix::Constant(width, height, std::numeric_limits<double>::lowest());
  for (Index face = 0; face < faces.rows(); ++face) {
    const auto at_corners = [&](const auto& values) {
      return Triple(values[faces(face, 0)], values[faces(face, 1)], values[faces(face, 2)]);
    };
    const Triple x = at_corners(points.col(0));
    const Triple y = at_corners(points.col(1));
    const double area = cross(x, y).sum();
    if (!(std::abs(area) > 1e-12)) continue;
    const auto [left, right] = pixels_within(x, width);
    const auto [top, bottom] = pixels_within(y, height);
    for (Index row = top; row <= bottom; ++row) {
      for (Index column = left; column <= right; ++column) {
        const Triple weights = cross(x.array() - (static_cast<double>(column) + 0.5),
                                     y.array() - (static_cast<double>(row) + 0.5)) /
                               area;
        const double depth = weights.dot(at_corners(points.col(2)));
        if (weights.minCoeff() < -1e-9 || depth <= nearest(column, row)) continue;
        nearest(column, row) = depth;
        Index corner = 0;
        weights.maxCoeff(&corner);
        out.vertex(column, row) = faces(face, corner) + 1;
        out.light(column, row) = weights.dot(at_corners(light));
        out.shade(column, row) = weights.dot(at_corners(shade));
      }
    }
  }
  return out;
}

}  // namespace heritwin::scan
