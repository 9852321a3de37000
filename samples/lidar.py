"""A lidar on a car in moving traffic: lidar.py street.glb sweep.png"""

import sys

import numpy as np
import sceneblob as sb

scene = sb.load(sys.argv[1], movable="car*")
cars = [f"car{i}" for i in range(6)]
poses = np.array([scene.pose(car) for car in cars])
for step in range(10):
    poses[:, 0, 3] -= 1.2 * np.sign(poses[:, 1, 3])  # Each side of the road has its direction.
    scene.move(cars, poses)
    roof = poses[0, :3, 3] + [0, 0, 2.3]
    hits = scene.cast_rays(*sb.lidar_rays(roof, np.linspace(-17, 3, 32), 1024), tmax=40)
    on_car = np.isin(hits.instance, [scene.find("instances", car) for car in cars])
    print(f"step {step}: {hits.hit.sum()} returns, {on_car.sum()} from cars")

x, y, _ = ((hits.position[hits.hit] - roof) * 8 + [320, 160, 0]).astype(int).T
above = np.full((320, 640, 3), 255, np.uint8)
colours = np.where(on_car[hits.hit, None], [220, 30, 0], [0, 70, 140])
above[-y.clip(1, 320), x.clip(0, 639)] = colours
sb.save_image(sys.argv[2], above)
