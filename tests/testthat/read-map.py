"""Reads maps with nibabel, and fails unless each has the geometry of an image.

Usage: read-map.py IMAGE NAME MAP [NAME MAP ...]. Prints a line of values for each map.
"""

import sys

import nibabel as nib
import numpy as np


def read_map(image, name, path):
    found = nib.load(path)
    assert type(found) is type(image)
    if isinstance(image, nib.GiftiImage):
        sides = [x.meta.get("AnatomicalStructurePrimary") for x in (image, image.darrays[0])]
        assert found.meta["AnatomicalStructurePrimary"] in sides
        assert found.meta["Name"] == found.darrays[0].meta["Name"] == name
        return found.agg_data()
    if isinstance(image, nib.Cifti2Image):
        assert found.header.get_axis(1) == image.header.get_axis(1)
        if isinstance(image.header.get_axis(0), nib.cifti2.ParcelsAxis):
            assert found.header.get_axis(0) == image.header.get_axis(0)
        else:
            assert list(found.header.get_axis(0).name) == [name]
        assert found.nifti_header["intent_code"] == image.nifti_header["intent_code"]
    else:
        assert tuple(found.shape) == tuple(image.shape[:3])
        assert np.array_equal(found.affine, image.affine)
    return found.get_fdata()


scanned = nib.load(sys.argv[1])
for map_name, map_path in zip(sys.argv[2::2], sys.argv[3::2]):
    print(*read_map(scanned, map_name, map_path).ravel(order="F"))
