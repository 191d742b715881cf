#' Brain images in a scan
#'
#' [twin_scan()] reads image files, finds clusters in them, and [write_maps()] writes the results
#' back. `vignette("scan")` goes through a whole study.
#'
#' @section Files:
#' `y` is one path per row of `data`, in the same order, or one file that stacks an image per row.
#' For both hemispheres it has a column of each, as in `cbind(left, right)`, and they are corrected
#' together. `se` and `baseline` may be files too, in the same arrangement. If each person's file
#' holds several maps, `map` chooses one by its number or its name. For connectomes, see
#' [twin_scan_arrays].
#'
#' | Format | Ends in | Needs the packages |
#' |---|---|---|
#' | NIfTI-1 and NIfTI-2 | `.nii`, `.nii.gz` | RNifti |
#' | CIFTI-2 | `.dscalar.nii`, `.pscalar.nii` | RNifti, xml2 |
#' | GIFTI | `.gii` | xml2, base64enc |
#' | FreeSurfer | `.mgh`, `.mgz` | |
#' | FreeSurfer's masks and atlases | `.label`, `.annot` | freesurferformats |
#' | A `surface` | `.surf.gii`, or FreeSurfer's own | As for GIFTI, or freesurferformats |
#'
#' All images must have the same shape and orientation. A file that differs, is missing, is cut
#' short or fails its checksum is an error before anything is fitted. So is a mix of left and right
#' hemispheres.
#'
#' Each trait is named by its parcel, if it has one. Otherwise it is named by its position among an
#' image's values, counted from 1 with the first axis running fastest. With both hemispheres, it is
#' named by its side and its vertex, counted from 0.
#'
#' The images need not fit in memory, except for a stacked GIFTI file. They are copied to
#' [tempdir()], at 8 bytes for each person and trait in the mask. Workers of a future plan are sent
#' their blocks, and need no access to the files.
#'
#' @section Hemispheres:
#' A file's side is the one that its header states. Otherwise it comes from the name that you give
#' it, as in `c(left = path)`, or from `lh.`, `hemi-L` or `.L.` in the file's own name. Meshes,
#' masks and atlases are matched to the images by side, and files of unknown side go in order, left
#' first.
#'
#' @section Masks and atlases:
#' `mask` and `regions` take a file for each surface and one for the volume, or one CIFTI file for
#' all. They are matched to the images by structure and then by vertex, so an atlas may include a
#' medial wall that the images leave out. It must have the images' mesh or grid of voxels.
#'
#' | `regions` | Gives |
#' |---|---|
#' | `"atlas.dlabel.nii"` | The regions of its first map, by name |
#' | `list("atlas.dlabel.nii", map = 2)` | Those of another map, chosen by number or name |
#' | `c("lh.aparc.annot", "rh.aparc.annot")` | Regions such as `left precentral` |
#' | `"atlas.nii.gz"` | Regions by number |
#' | `list("atlas.nii.gz", names = c("V1", "V2"))` | Those regions by name, from number 1 |
#' | `list("aseg.mgz", names = c("17" = "hippocampus"))` | The same, for any numbers |
#'
#' The number 0, and the labels `unknown` and `???`, are no region. `names` must name every other
#' number in the file.
#'
#' @section Whose image is whose:
#' | `y` | Is matched to `data` |
#' |---|---|
#' | Paths with names | By the names, as by the row names of a matrix |
#' | Other paths, with `person` | By the ids in them, such as `sub-007` or 7 in `sub-007_fa.nii` |
#' | Other paths, without `person` | By position, unless they hold a column's ids in another order |
#' | One stacked file | By position |
#'
#' The ids must be at the same place in every path, counted from its start or from its end. It is an
#' error if the paths lack the ids, or can be read in two ways. Then name the paths, as in
#' `names(y) <- data$subject`. Where `person` describes a pedigree or rescans, paths that hold no
#' ids are matched by position. If a person has several paths, they go with that person's rows in
#' order.
#'
#' The two hemispheres, `se` and `baseline` must all list people in the same order. Paths in one row
#' that seem to hold different ids are an error.
#'
#' @section Missing values:
#' NaN is a missing value. Imaging programs also write 0 where they have no data, as outside a
#' person's field of view, and a few such zeros can remove all of a trait's heritability. So a
#' trait's zeros are missing, and the summary counts them, if all of these hold:
#'
#' * The mean of its other values is at least 4 of their SDs from 0.
#' * There are more zeros than other values that lie nearer to 0 than to that mean.
#' * The other values include at least 8 distinct ones, and none lies far on the other side of 0.
#'
#' If most of its values are such zeros, the trait has the status `"missing code"` instead. Any
#' other zero is a value, as in a contrast, a count or a measure with a floor. `na_codes = 0` makes
#' every zero missing, in the covariates too, and `na_codes = FALSE` none.
#'
#' @section Clusters:
#' Voxels are neighbours if they share a face, and vertices if they share an edge of `surface`. In
#' CIFTI files, clusters stay within a structure. `neighbours` replaces all of that, and also serves
#' a matrix or parcels.
#'
#' * `cluster = "mass"` forms clusters from neighbouring traits whose `z` is positive and whose
#'   squared `z` is above `cluster_threshold`. A cluster's mass is the sum of those squares. The
#'   default threshold is z > 1.65. For the z > 3.1 that is usual in FSL, give `3.1^2`.
#' * `cluster = "tfce"` is threshold-free cluster enhancement. For each trait it integrates \eqn{e^E
#'   h^2} over the heights \eqn{h} from 0 to its `z`, where \eqn{e} counts the traits of its cluster
#'   at that height. \eqn{E} is 0.5 in a volume, a grid or a connectome, and otherwise 1.
#'
#' In a scan that uses `with`, negative values of `z` form clusters too.
#'
#' `p_cluster` is the share of permutations in which some cluster reaches a trait's value, and
#' controls the family-wise error. It says that a cluster holds a heritable trait, not that each of
#' its traits is heritable. Clusters on a surface are ranked against other surface clusters, and
#' those in a volume against other volume clusters. The two kinds are then corrected together. With
#' both kinds, the smallest possible `p_cluster` is usually 2 / (permutations + 1).
#'
#' The scan's table gains `mass` or `tfce`, `p_cluster` and the number of each trait's `cluster`.
#' `tidy(scan, "clusters")` gives each cluster's `size`, its mean `h2` and its smallest `p_cluster`.
#' It locates the cluster's `peak` in millimetres, and on a surface by its `vertex`, counted from 0
#' as in FreeSurfer and Workbench. With an atlas, `regions` names the three regions that hold most
#' of the cluster. Under TFCE, the table lists connected traits with a `p_cluster` of at most 0.05.
#'
#' @section Regions:
#' With `regions`, `tidy(scan, "regions")` has a row for `"all"` traits and one for each region.
#'
#' * `mean_h2` is the plain mean of the map. It is too high where many estimates of `h2` are at
#'   their bound of 0, and too low where many of `c2` are.
#' * `estimate` is the mean without that bias, because it lets each trait's variances be negative.
#'   Its limits, `lower` and `upper`, allow for any correlation between traits.
#' * With permutations, `p` tests the region's mean `z`, and `p_fwe` corrects that for the number of
#'   regions.
#'
#' `h2_pattern` is the heritability of the region's whole pattern: the sum of its traits' additive
#' genetic variances over the sum of their total variances. It weights each trait by its variance,
#' so the traits should share one unit. It has no such bias either, and its interval runs from
#' `h2_pattern_lower` to `h2_pattern_upper`.
#'
#' @examplesIf requireNamespace("RNifti", quietly = TRUE)
#' # Synthetic images, with one heritable corner
#' people <- twin_simulate(mz = 60, dz = 60, h2 = 0.8, c2 = 0, seed = 1)
#' files <- tempfile(fileext = rep(".nii", nrow(people)))
#' for (i in seq_along(files)) {
#'   image <- array(rnorm(6^3), c(6, 6, 6))
#'   image[1:3, 1:3, 1:3] <- image[1:3, 1:3, 1:3] + 2 * people$y[i]
#'   RNifti::writeNifti(image, files[i])
#' }
#' scan <- twin_scan(files, people, "fam", "zyg", cluster = "tfce", permutations = 199, seed = 1)
#' tidy(scan, "clusters")
#' plot(scan)
#' unlink(files)
#' @name twin_scan_images
NULL

#' Connectomes and other arrays in a scan
#'
#' [twin_scan()] takes a matrix of values from each person, and keeps its shape: for clusters, for
#' [figures][plot.twin_scan], and for [as.matrix()][twin_scan_methods].
#'
#' | `y` | Is scanned as |
#' |---|---|
#' | An array of people x nodes x nodes that are symmetric | A connectome |
#' | A list of square matrices, unless their axes are named as different things | A connectome |
#' | A `.pconn.nii`, `.csv`, `.tsv` or `.txt` file per person | A connectome |
#' | Any other array of people, or list of matrices | A grid |
#'
#' The names of an array's first axis, or of a list, are matched to people as a matrix's row names
#' are. Paths are matched as in [twin_scan_images]. A `mask` is a logical array of one person's
#' shape.
#'
#' @section Connectomes:
#' Each edge is a trait, with the columns `node1` and `node2`. The diagonal is left out, and zeros
#' count as values. A matrix must be symmetric, to within 1/10,000 of its largest edge, or have one
#' triangle empty, as MRtrix leaves it. A text file holds the numbers, and may have the nodes' names
#' in its first line, in its first column or in both. Everyone needs the same nodes in the same
#' order.
#'
#' Edges are neighbours where they share a node. `cluster = "mass"` is then the network-based
#' statistic of Zalesky, Fornito and Bullmore (2010), in its form that sums the edges' statistics.
#' With many nodes, a low threshold joins nearly all of them in one cluster, which tells you little
#' about where the effect is. Choose a higher one beforehand, such as `cluster_threshold = 3.1^2`.
#' `tidy(scan, "clusters")` counts each cluster's `nodes`, and names the `hub` that has most edges.
#'
#' `regions` may name the network of each node. The edges within each network then form a region,
#' and so do the edges between each pair of networks. `plot()` sorts the nodes by network.
#' [write_maps()] writes `.pconn.nii` files if the scan read those, and otherwise CSV files.
#'
#' @section Grids:
#' Each cell is a trait, with a column for each axis that is taken from the array's `dimnames`.
#' Cells are neighbours if they are next to each other along one axis. Where an axis has no order,
#' as with electrodes, give `neighbours`. `tidy(scan, "clusters")` gives each cluster's range on
#' each axis.
#'
#' @examples
#' # Synthetic connectomes of 12 nodes, with heritable edges among the first four
#' people <- twin_simulate(mz = 100, dz = 100, h2 = 0.8, c2 = 0, seed = 1)
#' y <- array(rnorm(400 * 12^2), c(400, 12, 12), list(NULL, LETTERS[1:12], LETTERS[1:12]))
#' y[, 1:4, 1:4] <- y[, 1:4, 1:4] + people$y
#' y <- y + aperm(y, c(1, 3, 2))
#'
#' scan <- twin_scan(y, people, "fam", "zyg", cluster = "mass", permutations = 199, seed = 1)
#' tidy(scan, "clusters")
#' round(as.matrix(scan)[1:6, 1:6], 2)
#' plot(scan)
#' @name twin_scan_arrays
NULL
