"""The queries and changes of a loaded scene, on numpy arrays."""

import functools
from ctypes import byref, c_void_p, string_at

import numpy as np

from conftest import ROOT
from device_scene import (FLOAT, HIT, INSTANCE, NONE, POINTER, UINT, Device, c, call, cl_call,
                          dtype_of, filled, library, make_buffer, record)

HOST_ROWS, BATCH, MOVES, HOST_MOVES, HOST_CLOSEST, CLOSEST, ADDED, PLACEMENT = map(dtype_of, (
    c.scb_cl_host_rays, c.scb_cl_batch, c.scb_cl_moves, c.scb_cl_host_moves, c.scb_cl_closest,
    c.scb_closest, c.scb_added_instance, c.scb_placement_info))
ALONG_RAY = record(count=UINT, first_count=UINT, first=(HIT, 3), all=(HIT, 200))
AROUND_POINT = record(closest=CLOSEST, winding="<i4", user_id=UINT, signed_distance=FLOAT)


@functools.cache
def open_device():
    """Every scene is paged and has every feature, so that each program is compiled once. The
    user's kernels get fast-math, tiny buffers and the portable code: the paths that are rare."""
    options = "-cl-fast-relaxed-math -DSCB_PORTABLE -DSCB_SEARCH_EXPAND_DEPTH=2 -DSCB_HITS_A_WALK=5"
    return Device((ROOT / "tests/support/queries.cl").read_text(), options,
                  c.SCB_FEATURE_LINKS | c.SCB_FEATURE_CUTOUTS | c.SCB_FEATURE_MOTION |
                  c.SCB_FEATURE_PAGES)


def address(array):
    return 0 if array is None else array.ctypes.data


def optional(values, kind):
    return None if values is None else np.ascontiguousarray(values, kind)


class Loaded:
    def __init__(self, builder, page_bytes=32768, **options):
        self.device, self.gpu, self.buffers = open_device(), c_void_p(), []
        chosen = self.device.load_options.copy()
        for name, value in dict(max_buffer_bytes=page_bytes, **options).items():
            chosen[name] = value
        call("scb_cl_load", builder.scene, self.device.queue, chosen, byref(self.gpu))

    def __del__(self):
        library.scb_cl_unload(self.gpu)

    def upload(self, array):
        if array is None:
            return c_void_p(0)
        self.buffers.append(make_buffer(self.device.context, array))
        return self.buffers[-1]

    def download(self, buffer, count, kind):
        array = np.zeros(count, kind)
        cl_call("clEnqueueReadBuffer", self.device.queue, buffer, 1, 0, array.nbytes, array, 0,
                None, None)
        return array

    def ask(self, name, rows, *arguments, mask=NONE, masks=None):
        """Makes a call on host rays or points."""
        rows, masks = np.ascontiguousarray(rows), optional(masks, UINT)
        flags = c.SCB_CL_USE_MASK | (c.SCB_CL_NO_INTERVAL if rows.shape[1] in (3, 6) else 0)
        call(name, self.gpu, filled(HOST_ROWS, rays=address(rows), masks=address(masks),
                                    count=len(rows), type=rows.dtype == float, flags=flags,
                                    mask=mask), *arguments)

    def hit_lists(self, rays, **masks):
        lists = np.zeros(2, POINTER)
        self.ask("scb_cl_all_hits_host", rays, lists, **masks)
        offsets = np.frombuffer(string_at(int(lists[1]), 8 * (len(rays) + 1)), "<i8")
        hits = np.frombuffer(string_at(int(lists[0]), int(offsets[-1]) * HIT.itemsize), HIT)
        library.scb_cl_free_hit_lists(lists)
        return offsets, hits

    def all_hits(self, rays, **masks):
        """Gives an array of hits for each ray."""
        offsets, hits = self.hit_lists(rays, **masks)
        return np.split(hits, offsets[1:-1])

    def closest(self, points, **masks):
        found = np.zeros(len(points), HOST_CLOSEST)
        self.ask("scb_cl_closest_point_host", points, found, **masks)
        return found

    def inside(self, points, rule=0, **masks):
        found = np.zeros(len(points), bool)
        self.ask("scb_cl_inside_host", points, rule, found, **masks)
        return found

    def signed_distance(self, points, rule=0, **masks):
        found = np.zeros(len(points), FLOAT)
        self.ask("scb_cl_signed_distance_host", points, rule, found, **masks)
        return found

    def ask_rays(self, rays):
        return self.device.run_on(self.gpu, "ask_ray", rays.astype(FLOAT), ALONG_RAY)

    def ask_points(self, points, name="ask_point", answer=AROUND_POINT):
        rows = np.c_[points, np.full(len(points), np.inf)][:, :4].astype(FLOAT)
        return self.device.run_on(self.gpu, name, rows, answer)

    def move(self, rows, transforms=None, masks=None, on_device=False):
        """`rows` is a range or a list. Transforms are 4 x 4."""
        is_range = isinstance(rows, range)
        arrays = dict(instances=None if is_range else optional(rows, UINT),
                      transforms=None if transforms is None else
                      optional(np.array(transforms)[:, :3], FLOAT if on_device else float),
                      masks=optional(masks, UINT))
        pointers = {name: (self.upload(array).value or 0) if on_device else address(array)
                    for name, array in arrays.items()}
        call("scb_cl_move_instances" + ("" if on_device else "_host"), self.gpu,
             filled(MOVES if on_device else HOST_MOVES, count=len(rows), **pointers,
                    first_instance=rows.start if is_range else 0,
                    **({} if on_device else dict(type=c.SCB_FLOAT64))))

    def add(self, instances, on_device=False):
        """Instances are dicts with all fields, as the builder keeps them."""
        added = np.zeros(len(instances), ADDED)
        if on_device:
            rows = [[0, *(i[k] for k in ("target", "flags", "mask", "user_id", "material")), 0, 0]
                    for i in instances]
            transforms = np.array([i["transform"][:3] for i in instances], FLOAT)
            call("scb_cl_add_instances", self.gpu, self.upload(np.array(rows, UINT)),
                 self.upload(transforms), len(added), added)
        else:
            rows = np.array([(0, i["target"], i["flags"] | 0xF00, i["mask"], i["user_id"],
                              i["material"], 0, i["transform"][:3])
                             for i in instances], INSTANCE)
            call("scb_cl_add_instances_host", self.gpu, rows, len(added), added)
        return added

    def remove(self, rows, on_device=False):
        rows = np.array(rows, UINT)
        call("scb_cl_remove_instances" + ("" if on_device else "_host"), self.gpu,
             self.upload(rows) if on_device else rows, len(rows))

    def placement(self, number):
        info, path = np.zeros((), PLACEMENT), np.zeros(8, UINT)
        call("scb_cl_get_placement", self.gpu, number, info, path, len(path))
        return info, path[:info["depth"]]
