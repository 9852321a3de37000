"""Does the same jobs with sceneblob or with Open3D, and prints the median seconds of each.

    time_python.py sceneblob|open3d INPUTS.npz ANSWERS.npz [JOB:COUNT:REPEAT]...

The inputs are `vertices`, `faces` and `rays` of six numbers, whose origins also serve as points.
Each job runs once before it is timed, and keeps that answer under the name JOB:COUNT.
"""

import json
import sys
import time

import numpy as np


def sceneblob_jobs(vertices, faces):
    import sceneblob

    scene = sceneblob.Scene.from_arrays(vertices, faces)
    fields = ("t", "u", "v", "triangle", "placement", "normal")  # What Open3D always computes.
    return dict(
        plain=lambda rays, _: scene.cast_rays(rays[:, :3], rays[:, 3:]).t,
        cast=lambda rays, _: scene.cast_rays(rays[:, :3], rays[:, 3:], fields=fields).t,
        occluded=lambda rays, _: scene.occluded(rays[:, :3], rays[:, 3:]),
        all_hits=lambda rays, _: scene.all_hits(rays[:, :3], rays[:, 3:]).counts,
        closest=lambda _, points: scene.closest_points(points,
                                                       fields=(*fields, "position")).position,
        inside=lambda _, points: scene.contains(points),
        signed=lambda _, points: scene.signed_distance(points))


def open3d_jobs(vertices, faces):
    import open3d

    scene, tensor = open3d.t.geometry.RaycastingScene(), open3d.core.Tensor.from_numpy
    scene.add_triangles(tensor(vertices), tensor(faces))
    return dict(
        cast=lambda rays, _: scene.cast_rays(tensor(rays))["t_hit"].numpy(),
        occluded=lambda rays, _: scene.test_occlusions(tensor(rays)).numpy(),
        all_hits=lambda rays, _: np.diff(
            scene.list_intersections(tensor(rays))["ray_splits"].numpy()),
        closest=lambda _, points: scene.compute_closest_points(tensor(points))["points"].numpy(),
        inside=lambda _, points: scene.compute_occupancy(tensor(points)).numpy(),
        signed=lambda _, points: scene.compute_signed_distance(tensor(points)).numpy())


def main(library, inputs, output, *cases):
    given, answers, medians = np.load(inputs), {}, {}
    jobs = {"sceneblob": sceneblob_jobs, "open3d": open3d_jobs}[library](given["vertices"],
                                                                         given["faces"])
    all_rays = given["rays"]
    for job, count, repeat in (case.split(":") for case in cases):
        rays = all_rays[:int(count)]
        points, seconds = rays[:, :3].copy(), []
        answers[f"{job}:{count}"] = jobs[job](rays, points)
        for _ in range(int(repeat)):
            start = time.perf_counter()
            jobs[job](rays, points)
            seconds.append(time.perf_counter() - start)
        medians[f"{job}:{count}"] = float(np.median(seconds or 0))
    np.savez(output, **answers)
    print(json.dumps(medians))


if __name__ == "__main__":
    main(*sys.argv[1:])
