"""The kernels of shading.cl, built once plainly and once with fast-math over tiny pages."""

from functools import cache

import numpy as np
import pytest

from conftest import ROOT
from device_scene import FLOAT, HIT, UINT, Device, record

LINKS, CUTOUTS, PAGES = 1, 2, 8
ASK_TEXTURE, ASK_CAMERA, ASK_LIGHT, ASK_EMITTERS = range(4)
FILTERED_USER_ID = 666

VECTOR, RAY = (FLOAT, 3), (FLOAT, 8)
HIT_QUESTION = record(**{name: HIT[name] for name in HIT.names}, footprint=FLOAT, direction=VECTOR,
                      viewer=VECTOR)
HIT_ANSWER = record(
    found=UINT, mesh=UINT, instance=UINT, mask=UINT, user_id=UINT, depth=UINT, path=(UINT, 3),
    face=UINT, material=UINT, is_named=UINT, position=VECTOR, geometric_normal=VECTOR,
    shading_normal=VECTOR, uv=(FLOAT, (2, 2)), colour=(FLOAT, 4), area=FLOAT, error=FLOAT,
    base_colour=VECTOR, emission=VECTOR, normal=VECTOR, alpha=FLOAT, metallic=FLOAT,
    roughness=FLOAT, transmission=FLOAT, occlusion=FLOAT, emitter_pdf=FLOAT, target=VECTOR,
    next=RAY)
SAMPLE_QUESTION = record(kind=UINT, row=UINT, pick=UINT, at=(FLOAT, 2), point=VECTOR)
SAMPLE_ANSWER = record(found=UINT, value=(FLOAT, 4), direction=VECTOR, target=VECTOR, pdf=FLOAT,
                       pdf_again=FLOAT, ray=RAY)
RAY_ANSWER = record(**{name: HIT[name] for name in HIT.names}, is_occluded=UINT)


def rows(kind, fields):
    table = np.zeros(len(next(iter(fields.values()))), kind)
    for name, values in fields.items():
        table[name] = values
    return table


class Kernels(Device):
    """The first field of a question gives the number of rows."""

    def describe(self, scene, **fields):
        return self.run(scene, "describe", rows(HIT_QUESTION, fields), HIT_ANSWER)

    def take_samples(self, scene, **fields):
        return self.run(scene, "take_samples", rows(SAMPLE_QUESTION, fields), SAMPLE_ANSWER)

    def trace(self, scene, rays):
        return self.run(scene, "trace", np.asarray(rays, FLOAT), RAY_ANSWER)


@cache
def build_kernels(is_paged):
    source = (ROOT / "tests/support/shading.cl").read_text()
    if is_paged:
        return Kernels(source, "-cl-fast-relaxed-math", LINKS | CUTOUTS | PAGES, 4096)
    return Kernels(source, "", LINKS | CUTOUTS)


@pytest.fixture(params=[False, True], ids=["plain", "paged-fast-math"])
def kernels(request):
    return build_kernels(request.param)


def make_rays(origins, directions, tmax=np.inf):
    origins, directions = np.broadcast_arrays(origins, directions)
    zeros = np.zeros((len(origins), 1))
    return np.hstack([origins, zeros, directions, zeros + tmax])
