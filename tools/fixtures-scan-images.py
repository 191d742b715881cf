"""Writes small synthetic images in each format with nibabel, for the tests of the readers.

    python3 tools/fixtures-scan-images.py

Each stack has 40 people and 60 values. image_values() in helper-scan.R has the same formula.
"""

from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel import cifti2, gifti

folder = Path("tests/testthat/fixtures/images")
folder.mkdir(exist_ok=True)
person, place = np.meshgrid(np.arange(1, 41), np.arange(1, 61), indexing="ij")
family = (person + 1) // 2
values = ((37 * family + 11 * place) ** 2 % 97 + (53 * person + 29 * place) ** 2 % 89 - 60) / 4
floats = values.astype("f4")
shape = (3, 4, 5)
affine = np.array([[-2, 0, 0.5, 10], [0, 2, 0, -20], [0.4, 0, 2.5, -5], [0, 0, 0, 1]])


def volume(x):
    return x.T.reshape(shape + x.shape[:-1], order="F")


def save(image, name):
    nib.save(image, folder / name)


save(nib.Nifti1Image(volume(floats), affine), "stack.nii.gz")
save(nib.Nifti2Image(volume(values), affine), "double.nii.gz")
scaled = nib.Nifti1Image(volume(4 * values - 8).astype(">i2"), affine, nib.Nifti1Header(endianness=">"))
scaled.set_data_dtype(">i2")
scaled.header.set_slope_inter(0.25, 2)
save(scaled, "scaled.nii")
whole = nib.Nifti1Image(volume(4 * values).astype("i4"), affine)
whole.header.set_slope_inter(0.25, 0)
save(whole, "whole.nii.gz")
save(nib.MGHImage(volume(floats), affine), "stack.mgz")
save(nib.MGHImage(floats.T.reshape(60, 1, 1, 40), np.eye(4)), "surface.mgh")
mask = volume((np.arange(1, 61) % 7 != 0).astype("u1"))
save(nib.Nifti1Image(mask, affine), "mask.nii.gz")
save(nib.Nifti1Image(mask, affine @ np.diag([-1, 1, 1, 1])), "flipped.nii.gz")

left = gifti.GiftiMetaData({"AnatomicalStructurePrimary": "CortexLeft"})
save(gifti.GiftiImage(darrays=[gifti.GiftiDataArray(x) for x in floats], meta=left), "stack.func.gii")

# A tube of ten rings of six vertices.
ring, step = np.divmod(np.arange(60), 6)
points = np.c_[np.cos(step * np.pi / 3), ring / 2, np.sin(step * np.pi / 3)].astype("f4")
own = np.arange(54)
beside = own - own % 6 + (own + 1) % 6
faces = np.r_[np.c_[own, own + 6, beside], np.c_[beside, own + 6, beside + 6]].astype("i4")
arrays = [gifti.GiftiDataArray(points, "pointset"), gifti.GiftiDataArray(faces, "triangle")]
save(gifti.GiftiImage(darrays=arrays), "tube.surf.gii")
nib.freesurfer.write_geometry(folder / "lh.tube", points, faces, create_stamp="synthetic")

# Vertices 13 to 60 of the tube, and two structures of six voxels that touch.
models = cifti2.BrainModelAxis.from_surface(np.arange(12, 60), 60, "CortexLeft")
for name, layer in (("ThalamusLeft", 1), ("PutamenLeft", 2)):
    voxels = np.zeros(shape, bool)
    voxels[:, 1:3, layer] = True
    models = models + cifti2.BrainModelAxis.from_mask(voxels, name, affine)
parcels = cifti2.ParcelsAxis.from_brain_models([(f"area {j + 1}", models[j : j + 1]) for j in range(60)])
people = cifti2.ScalarAxis([f"sub-{i}" for i in range(1, 41)])
for axis, intent, name in ((models, 3006, "dscalar"), (parcels, 3008, "pscalar")):
    image = cifti2.Cifti2Image(floats, (people, axis))
    image.nifti_header.set_intent(intent)
    save(image, f"stack.{name}.nii")


# What other programs write ------------------------------------------------------------------------

in_metres = nib.Nifti1Image(volume(floats), np.diag([1e-3, 1e-3, 1e-3, 1]) @ affine)
in_metres.header.set_xyzt_units("meter", "sec")
save(in_metres, "metres.nii.gz")

# nibabel stores these as FreeSurfer does: folded, and with the count outside the dimensions.
for name, count in (("folded", 163842), ("long", 40962)):
    save(nib.Nifti1Image((np.arange(count) % 251).astype("u1").reshape(-1, 1, 1), affine), f"{name}.nii.gz")

unsigned = gifti.GiftiDataArray(np.arange(196, 256).astype("u1"))
save(gifti.GiftiImage(darrays=[unsigned]), "bytes.func.gii")
padded = gifti.GiftiDataArray(floats[0], encoding="ASCII", meta={"AnatomicalStructurePrimary": "CortexRight"})
save(gifti.GiftiImage(darrays=[padded]), "text.shape.gii")

for side, shift in (("Left", -30), ("Right", 30)):
    about = {"AnatomicalStructurePrimary": f"Cortex{side}"}
    moved = gifti.GiftiDataArray(points + np.float32([shift, 0, 0]), "pointset", meta=about)
    save(gifti.GiftiImage(darrays=[moved, arrays[1]]), f"{side.lower()}.surf.gii")


def cortex(left, right):
    sides = (("CortexLeft", left), ("CortexRight", right))
    first, second = (cifti2.BrainModelAxis.from_surface(vertices, 60, name) for name, vertices in sides)
    return first + second


def save_cifti(x, axes, intent, name):
    image = cifti2.Cifti2Image(x, axes)
    image.nifti_header.set_intent(intent)
    save(image, name)


save_cifti(floats, (people, cortex(np.arange(30, 60), np.arange(30))), 3006, "both.dscalar.nii")


# Atlases, masks, several maps and connectomes -----------------------------------------------------

# Each side has 10 vertices of no region, 20 of "motor" and 30 of "visual".
areas = np.repeat([0, 1, 2], [10, 20, 30]).astype("i4")
names = ["unknown", "motor", "visual"]
colours = np.array([[25, 5, 25, 0], [200, 10, 5, 0], [10, 200, 5, 0]])
nib.freesurfer.write_annot(folder / "lh.areas.annot", areas, colours, names)
nib.freesurfer.write_annot(folder / "rh.areas.annot", areas[::-1], colours, names)
nib.freesurfer.write_morph_data(folder / "lh.depth", points[:, 1])

keys = np.int32([0, 660700, 35])
table = gifti.GiftiLabelTable()
for key, name in zip(keys, names):
    table.labels.append(gifti.GiftiLabel(int(key)))
    table.labels[-1].label = name
labelled = gifti.GiftiDataArray(keys[areas], "label")
save(gifti.GiftiImage(darrays=[labelled], labeltable=table, meta=left), "areas.label.gii")


def label_table(*regions):
    return {key: (name, (0, 0, 0, 1)) for key, name in enumerate(("???",) + regions)}


# It has every vertex, and the right cortex first.
whole_cortex = cortex(np.arange(60), np.arange(60))
maps = cifti2.LabelAxis(["areas", "sides"], [label_table("motor", "visual"), label_table("L", "R")])
labels = np.float32([np.r_[areas[::-1], areas], np.repeat([2, 1], 60)])
save_cifti(labels, (maps, whole_cortex[60:] + whole_cortex[:60]), 3007, "areas.dlabel.nii")

measures = ["myelin", "thickness"]
save_cifti(floats[:2], (cifti2.ScalarAxis(measures), models), 3006, "two.dscalar.nii")
named = [gifti.GiftiDataArray(x, meta={"Name": name}) for x, name in zip(floats, measures)]
save(gifti.GiftiImage(darrays=named), "two.func.gii")

square = floats[0, :36].reshape(6, 6)
save_cifti(square + square.T, (parcels[:6], parcels[:6]), 3003, "one.pconn.nii")
save_cifti(square, (parcels[:6], parcels[:6]), 3003, "directed.pconn.nii")
save_cifti(square, (models[:6], models[:6]), 3001, "dense.dconn.nii")
