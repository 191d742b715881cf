#include "glue.h"
#include "scan/permute.h"
#include "scan/render.h"
#include "scan/scan.h"
#include "scan/triangles.h"

using namespace heritwin;

namespace {

// Read-only pointers, since asking for a writable one can make R copy the whole matrix.
scan::Column column_at(SEXP values, const R_xlen_t offset) {
  if (TYPEOF(values) == REALSXP) return {REAL_RO(values) + offset, nullptr};
  return {nullptr, (TYPEOF(values) == LGLSXP ? LOGICAL_RO(values) : INTEGER_RO(values)) + offset};
}

// The block's stored columns of one layer, which is an array, a list of columns, or absent.
std::vector<scan::Column> to_columns(const Rcpp::List& block, const char* const layer) {
  if (!block.containsElementNamed(layer)) return {};
  SEXP table = block[layer];
  const R_xlen_t rows = Rcpp::as<int>(block["height"]);
  std::vector<scan::Column> columns;
  for (const int j : glue::to_indices(block["stored"])) {
    columns.push_back(TYPEOF(table) == VECSXP ? column_at(VECTOR_ELT(table, j), 0)
                                              : column_at(table, j * rows));
  }
  return columns;
}

// Pure arithmetic for a probability inside (0, 1), and so safe on any thread.
double normal_quantile(const double probability) { return R::qnorm(probability, 0, 1, 1, 0); }

scan::Strata to_strata(const Rcpp::List& strata) {
  return {glue::to_indices(strata["families"]), Rcpp::as<std::vector<int>>(strata["sizes"]),
          Rcpp::as<std::vector<bool>>(strata["is_mz"])};
}

// A list of sets of components, each as their numbers.
std::vector<scan::Components> to_sets(const Rcpp::List& sets) {
  std::vector<scan::Components> result;
  for (SEXP members : sets) {
    scan::Components& set = result.emplace_back(0);
    for (const int component : glue::to_indices(members)) set |= 1U << component;
  }
  return result;
}

Eigen::MatrixXi from_zero(const Rcpp::IntegerMatrix& x) {
  return Eigen::Map<const Eigen::MatrixXi>(x.begin(), x.nrow(), x.ncol()).array() - 1;
}

scan::Sample to_sample(const Rcpp::List& spec, const Families& families, SEXP rows) {
  scan::Sample sample{&families, &scan::chosen_kernels(), matrix::chosen_kernel(),    {},
                      1,         glue::to_indices(rows),  glue::to_matrix(spec["x"]), {}};
  sample.levels = from_zero(spec["levels"]);
  sample.shifts = to_sets(spec["shifts"]).front();
  for (SEXP basis : Rcpp::List(spec["eigenbases"])) {
    scan::Eigenbasis& view = sample.eigenbases.emplace_back();
    if (basis == R_NilValue) continue;
    view = {REAL_RO(Rcpp::List(basis)["vectors"]), REAL_RO(Rcpp::List(basis)["values"])};
  }
  return sample;
}

void add_settings(const Rcpp::List& spec, scan::Job& job) {
  job.free = to_sets(spec["free"]);
  const std::vector<scan::Components> parts = to_sets(spec["parts"]);
  const std::vector<scan::Components> wholes = to_sets(spec["wholes"]);
  for (std::size_t i = 0; i < parts.size(); ++i) job.shares.push_back({parts[i], wholes[i]});
  job.customary_codes = Rcpp::as<std::vector<double>>(spec["customary_codes"]);
  if (Rcpp::as<bool>(spec["inverse_normal"])) job.quantile = normal_quantile;
  job.robust = Rcpp::as<bool>(spec["robust"]);
  job.sets_aside_items = Rcpp::as<bool>(spec["sets_aside_items"]);
  job.is_restricted = Rcpp::as<bool>(spec["reml"]);
  job.restricts_influence = Rcpp::as<bool>(spec["restricts_influence"]);
  job.is_definite = Rcpp::as<bool>(spec["definite"]);
  job.weights = glue::to_vector(spec["weights"]);
  job.critical = Rcpp::as<double>(spec["critical"]);
  job.to_user = glue::to_matrix(spec["to_user"]);
  job.groups = glue::to_indices(spec["groups"]);
  job.scores = static_cast<scan::Scores>(Rcpp::as<int>(spec["scores"]));
  const Rcpp::NumericVector behaviour = spec["behaviour"];
  job.behaviour.resize(behaviour.size() > 0 ? job.rows : 0);
  for (R_xlen_t i = 0; i < behaviour.size(); ++i) job.behaviour[job.sample.rows[i]] = behaviour[i];
}

Rcpp::NumericMatrix missing_matrix(const Index rows, const Index columns) {
  Rcpp::NumericMatrix result = Rcpp::no_init(static_cast<int>(rows), static_cast<int>(columns));
  std::fill(result.begin(), result.end(), NA_REAL);
  return result;
}

Eigen::Map<Matrix> writable(Rcpp::NumericMatrix& x) { return {x.begin(), x.nrow(), x.ncol()}; }

// R has no single precision, so the scores travel as the bytes of an integer matrix.
static_assert(sizeof(float) == sizeof(int));
Eigen::Map<Eigen::MatrixXf> as_floats(Rcpp::IntegerMatrix& x) {
  return {reinterpret_cast<float*>(x.begin()), x.nrow(), x.ncol()};
}

scan::Graph to_graph(const Rcpp::List& clustering, const R_xlen_t traits) {
  if (clustering.containsElementNamed("hubs")) {
    const Rcpp::IntegerMatrix hubs = clustering["hubs"];
    return {static_cast<int>(traits), hubs.begin()};
  }
  const Rcpp::IntegerMatrix edges = clustering["edges"];
  return {static_cast<int>(traits), edges.begin(), static_cast<std::size_t>(edges.nrow())};
}

}  // namespace

// `spec` comes from scan_spec() in R, and `block` from as_block(). `rows` gives each cell's row of
// the block. `codes` has the `sets` of missing codes, and for each trait its `set` or 0.
// [[Rcpp::export(rng = false)]]
Rcpp::List scan_traits_cpp(const Rcpp::List& spec, const Rcpp::List& block,
                           const Rcpp::IntegerVector& rows, const Rcpp::List& codes,
                           const Rcpp::List& job) {
  const Families families = glue::to_families(spec["families"]);
  Families without_genes;
  scan::Job task;
  task.sample = to_sample(spec, families, rows);
  task.rows = Rcpp::as<int>(block["height"]);
  add_settings(spec, task);
  if (spec.containsElementNamed("zygosity")) {
    const Rcpp::List test = spec["zygosity"];
    without_genes = glue::to_families(test["families"]);
    task.zygosity = {task.sample, to_sets(test["free"]), Rcpp::as<int>(test["own"]) - 1,
                     to_strata(test["strata"]),
                     static_cast<scan::Tested>(Rcpp::as<int>(test["tested"]))};
    task.zygosity.sample.families = &without_genes;
    task.zygosity.sample.eigenbases.clear();
    task.zygosity.sample.shifts = 0;
  }
  task.y = to_columns(block, "y");
  task.se = to_columns(block, "se");
  task.baseline = to_columns(block, "baseline");
  const auto sets = Rcpp::as<std::vector<std::vector<double>>>(codes["sets"]);
  const std::vector<int> set = glue::to_indices(codes["set"]);
  for (std::size_t j = 0; j < set.size(); ++j) {
    if (set[j] >= 0) task.y[j].missing_codes = &sets[set[j]];
  }

  const auto traits = static_cast<int>(task.y.size());
  const bool is_paired = !task.behaviour.empty();
  const Index quantities = static_cast<Index>(task.shares.size()) + (is_paired ? 1 : 0);
  const std::size_t scored = task.scores == scan::Scores::zygosity
                                 ? task.zygosity.strata.families.size()
                             : task.scores == scan::Scores::tested ? families.size()
                                                                   : 0;
  Rcpp::NumericMatrix fits = missing_matrix(traits, scan::kFields);
  Rcpp::NumericMatrix moments = missing_matrix(traits, families.components() * (is_paired ? 3 : 1));
  Rcpp::NumericMatrix limits = missing_matrix(traits, task.critical > 0 ? 2 * quantities : 0);
  Rcpp::NumericMatrix coefficients = missing_matrix(traits, 2 * task.to_user.rows());
  Rcpp::IntegerMatrix scores(static_cast<int>(scored), traits);
  Rcpp::IntegerMatrix influence(
      Rcpp::as<bool>(spec["wants_influence"]) ? 2 * static_cast<int>(families.size()) : 0, traits);
  scan::Results results{writable(fits),         writable(moments), writable(limits),
                        writable(coefficients), as_floats(scores), as_floats(influence)};
  scan::scan_traits(task, glue::to_workers(job), results);
  return Rcpp::List::create(Rcpp::Named("fits") = fits, Rcpp::Named("moments") = moments,
                            Rcpp::Named("limits") = limits,
                            Rcpp::Named("coefficients") = coefficients,
                            Rcpp::Named("scores") = scores, Rcpp::Named("influence") = influence);
}

// `scores` is a list of the blocks' scores, and `caps` come from z_caps() in R.
// `clustering` comes from scan_clustering() in R, or is empty.
// [[Rcpp::export(rng = false)]]
Rcpp::List scan_permute_cpp(const Rcpp::List& spec, const Rcpp::List& scores,
                            const Rcpp::NumericVector& caps, const Rcpp::List& clustering,
                            const bool keeps_maps, const Rcpp::List& job) {
  scan::Permutations task;
  for (Rcpp::IntegerMatrix block : scores) {
    task.scores.emplace_back(as_floats(block).data(), block.nrow(), block.ncol());
  }
  task.caps.assign(caps.begin(), caps.end());
  if (static_cast<scan::Scores>(Rcpp::as<int>(spec["scores"])) == scan::Scores::zygosity) {
    task.strata = to_strata(Rcpp::List(spec["zygosity"])["strata"]);
  }
  task.is_two_sided = Rf_xlength(spec["behaviour"]) > 0;
  task.count = Rcpp::as<int>(spec["permutations"]);
  task.seed = static_cast<std::uint64_t>(Rcpp::as<int>(spec["seed"]));
  task.keeps_maps = keeps_maps;
  task.loops = &scan::chosen_kernels();
  if (clustering.size() > 0) {
    task.clustering = {to_graph(clustering, caps.size()),
                       Rcpp::as<std::vector<bool>>(clustering["in_volume"]), std::nullopt};
    if (clustering.containsElementNamed("height")) {
      task.clustering->threshold = Rcpp::as<float>(clustering["height"]);
    }
  }
  const scan::Permuted permuted = scan::permute(task, glue::to_workers(job));
  return Rcpp::List::create(
      Rcpp::Named("observed") = glue::from_matrix(permuted.observed.cast<double>()),
      Rcpp::Named("maxima") = glue::from_matrix(permuted.maxima),
      Rcpp::Named("maps") = glue::from_matrix(permuted.maps.cast<double>()));
}

// A number for each connected set of the traits that are `chosen`, and -1 for the others.
// [[Rcpp::export(rng = false)]]
std::vector<int> scan_label_cpp(const Rcpp::List& clustering, const Rcpp::LogicalVector& chosen) {
  const scan::Graph graph = to_graph(clustering, chosen.size());
  const std::vector<float> map(chosen.begin(), chosen.end());
  std::vector<int> labels(chosen.size(), -1);
  scan::ClusterTree tree(graph);
  tree.grow(map.data(), 1, 0);
  tree.label(labels.data());
  return labels;
}

// The weighted sums of the columns of `floats` by `region`, which may be NA.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix scan_sum_regions_cpp(Rcpp::IntegerMatrix floats,
                                         const Rcpp::IntegerVector& region,
                                         const Rcpp::NumericVector& weights, const int count) {
  Rcpp::NumericMatrix sums(floats.nrow(), count);
  for (R_xlen_t j = 0; j < region.size(); ++j) {
    if (region[j] == NA_INTEGER) continue;
    writable(sums).col(region[j] - 1) += weights[j] * as_floats(floats).col(j).cast<double>();
  }
  return sums;
}

// `values` is people x nodes x nodes.
// [[Rcpp::export(rng = false)]]
Rcpp::List scan_triangles_cpp(SEXP values, const int nodes) {
  const scan::Triangles found =
      scan::compare_triangles(column_at(values, 0), Rf_xlength(values) / nodes / nodes, nodes);
  return Rcpp::List::create(Rcpp::Named("lower") = found.lower, Rcpp::Named("upper") = found.upper,
                            Rcpp::Named("difference") = found.difference);
}

// The pixels of each result run along the rows of the picture, from the top.
// [[Rcpp::export(rng = false)]]
Rcpp::List scan_render_cpp(const Rcpp::NumericMatrix& points, const Rcpp::IntegerMatrix& faces,
                           const Rcpp::NumericVector& shade, const int width, const int height) {
  const scan::Rendering seen =
      scan::render(glue::view(points), from_zero(faces), glue::view(shade), width, height);
  return Rcpp::List::create(Rcpp::Named("vertex") = Rcpp::IntegerVector(
                                seen.vertex.data(), seen.vertex.data() + seen.vertex.size()),
                            Rcpp::Named("light") = glue::from_matrix(seen.light),
                            Rcpp::Named("shade") = glue::from_matrix(seen.shade));
}
