"""Moving, masking, adding and removing instances, against brute force and fresh conversions."""

from ctypes import byref, c_uint32

import numpy as np
import pytest

from conftest import BUILD, run
from device_scene import FLOAT, NONE, OF_LIST, UINT, Builder, call
from query_calls import Loaded
from query_reference import CUBE, World, random_rays, skewed, soup, torus
from shading_reference import affine, to_scene

MOVABLE = 2
NO_MOTION = 4
SLACK = 3e-5


class Town:
    """A loaded scene, and the same changes made to the builder's records."""

    def __init__(self, **options):
        self.rng, self.builder = rng, b = np.random.default_rng(1), Builder()
        self.cube, self.ring, self.rock = (b.mesh(**m) for m in (CUBE, torus(6, 4), torus(7, 5)))
        self.leafy = b.material(alpha_mode=1)
        self.car = b.list(dict(target=self.cube),
                          *[dict(target=self.ring, flags=MOVABLE, name=b"wheel",
                                 transform=skewed(rng, 2)) for _ in range(2)])
        yard = b.list(dict(target=self.car, flags=OF_LIST | MOVABLE, name=b"van"),
                      dict(target=self.cube, name=b"shed", transform=skewed(rng, 2)))
        b.finish(b.list(
            dict(target=self.rock, name=b"rock", transform=skewed(rng, 5)),
            dict(target=yard, flags=OF_LIST, transform=skewed(rng, 5)),
            dict(target=self.cube, flags=MOVABLE, mask=0),
            dict(target=self.cube, flags=MOVABLE, transform=np.diag([1, 0, 1, 1])),
            dict(target=NONE, flags=MOVABLE),
            *[dict(target=self.car, flags=OF_LIST | MOVABLE, name=b"car", user_id=i,
                   transform=skewed(rng, 8)) for i in range(20)]))
        self.instances = {i["row"]: i for instances in b.lists for i in instances}
        self.paths = dict(enumerate(b.paths()))
        self.loaded = Loaded(b, 8192, **{"spare_instances": 16, **options})

    def find(self, name, first=0):
        row = c_uint32()
        call("scb_find_movable", self.builder.scene, name, first, byref(row))
        return row.value

    def movable(self):
        return [row for row, i in self.instances.items() if i["flags"] & MOVABLE]

    def move(self, rows, transforms=None, masks=None, **options):
        self.loaded.move(rows, transforms, masks, **options)
        for name, values in (("transform", transforms), ("mask", masks)):
            for row, value in zip(rows, [] if values is None else values):
                self.instances[row][name] = value

    def add(self, *instances, **options):
        instances = [dict(flags=0, mask=NONE, user_id=NONE, material=NONE,
                          transform=skewed(self.rng, 8)) | instance for instance in instances]
        added = self.loaded.add(instances, **options)
        for instance, (row, first, count) in zip(instances, added.tolist()):
            below = list(self.builder.paths(instance["target"])) if instance["flags"] else [[]]
            assert first > max(self.paths) and count == len(below) and row not in self.instances
            self.instances[row] = instance
            instance |= dict(row=row, flags=instance["flags"] | MOVABLE)
            self.paths |= {first + i: [instance, *rest] for i, rest in enumerate(below)}
        return added["instance"].tolist()

    def remove(self, rows, **options):
        self.loaded.remove(rows, **options)
        for row in rows:
            self.instances.pop(row)["mask"] = 0

    def check(self):
        world, rays = World(self.builder, self.paths), random_rays(self.rng, 60, 10)
        for ray, hits in zip(rays, self.loaded.all_hits(rays, mask=0xFF)):
            world.check_hits(ray, hits, SLACK, 0xFF)
        points = np.array([to_scene(self.paths[p])[:3, 3] for p in np.unique(world.ids >> 32)])
        points = (points + self.rng.normal(0, 0.5, points.shape))[-40:].astype(FLOAT)
        answers = self.loaded.ask_points(points)
        world.check_closest(points, answers["closest"], SLACK)
        assert list(answers["winding"]) == [world.winding(point) for point in points]
        for placement, user_id in zip(answers["closest"]["hit"]["placement"], answers["user_id"]):
            (info, rows), path = self.loaded.placement(placement), self.paths[placement]
            assert list(rows) == [instance["row"] for instance in path]
            assert np.allclose(info["to_world"], to_scene(path)[:3])
            assert user_id == info["user_id"] == min(instance["user_id"] for instance in path)


@pytest.mark.parametrize("on_device", [False, True])
def test_moves_and_masks_match_brute_force(on_device):
    town = Town()
    town.check()
    rows = town.movable()
    town.move(rows, [skewed(town.rng, 5) for _ in rows], [NONE] * len(rows), on_device=on_device)
    town.check()
    cars = range(town.find(b"car"), len(town.instances))
    town.move(cars, masks=town.rng.choice([0, 1, 0x100], len(cars)), on_device=on_device)
    town.check()
    town.move([town.find(b"van"), town.find(b"wheel")], [skewed(town.rng, 3)] * 2,
              on_device=on_device)
    town.check()


def test_singular_and_broken_transforms_are_never_hit_and_can_recover():
    town = Town()
    flat = affine(np.array([[0.1, 0.7, 0.3], [0.9, 0.2, 0.4], [0.1, 0.7, 0.3]]))
    broken = [np.full((4, 4), np.nan), np.diag([1, np.inf, 1, 1]), np.zeros((4, 4)), flat,
              affine(translation=(0, np.nan, 0)), affine(translation=(-np.inf, 0, 0))]
    cars = range(town.find(b"car"), len(town.instances))
    town.move(cars[:len(broken)], broken)
    town.check()
    rows = town.movable()
    town.move(rows, [broken[0]] * len(rows))
    town.check()
    town.move(rows, [skewed(town.rng, 5) for _ in rows])
    town.check()


@pytest.mark.parametrize("on_device", [False, True])
def test_added_and_removed_instances_leave_the_others_their_numbers(on_device):
    town, options = Town(), dict(on_device=on_device)
    car = dict(target=town.car, flags=OF_LIST, user_id=500)
    rows = town.add(car, dict(target=town.ring, user_id=501), car, dict(target=town.cube),
                    **options)
    town.check()
    gone = next(number for number, path in town.paths.items() if path[0]["row"] == rows[1])
    town.remove([rows[1], town.find(b"van"), rows[0]], **options)
    town.check()
    with pytest.raises(AssertionError, match=f"there is no placement {gone}"):
        town.loaded.placement(gone)
    rows = town.add(*[car] * 4, **options)
    town.move([rows[0], town.find(b"wheel")], [skewed(town.rng, 3)] * 2)
    town.check()
    with pytest.raises(AssertionError, match="more than the 16 spare_instances"):
        town.add(dict(target=town.cube), **options)


@pytest.mark.parametrize("on_device", [False, True])
def test_a_refused_change_names_its_cause_and_changes_nothing(on_device):
    town = Town()
    car, van, rock, cube = town.find(b"car"), town.find(b"van"), 5, dict(target=town.cube)
    town.remove([van])
    for rows, message in (([car, rock], r'instance 5 \("rock"\) is not .*SCB_INSTANCE_MOVABLE'),
                          (range(0, 2), "instance 0 .* is not movable.*--movable"),
                          ([car, car], "named twice"), ([car, van], "was removed"),
                          ([car, 30], "no instance 30"), ([car, NONE], f"no instance {NONE}")):
        with pytest.raises(AssertionError, match=message):
            town.loaded.move(rows, [np.eye(4)] * 2, on_device=on_device)
        with pytest.raises(AssertionError, match=message):
            town.loaded.remove(list(rows), on_device=on_device)
    for wrong, message in ((dict(target=town.rock), "no tree of its own.*SCB_INSTANCE_MOVABLE"),
                           (dict(target=9), "mesh that does not exist"),
                           (cube | dict(material=9), "material that does not exist"),
                           (cube | dict(material=town.leafy), "alpha mask")):
        with pytest.raises(AssertionError, match=message):
            town.add(cube, wrong, on_device=on_device)
    town.move([car + 1], [np.eye(4)])
    town.check()


def test_finding_by_name_and_loading_without_motion():
    town = Town(flags=NO_MOTION, spare_instances=0)
    assert (town.find(b"wheel"), town.find(b"wheel", 2)) == (1, 2)
    for name, message in ((b"shed", "SCB_INSTANCE_MOVABLE"), (b"bus", 'no instance is named')):
        with pytest.raises(AssertionError, match=message):
            town.find(name)
    with pytest.raises(AssertionError, match="SCB_CL_LOAD_NO_MOTION"):
        town.move([1], [np.eye(4)])


def crowd(transforms):
    builder = Builder()
    cube = builder.mesh(**CUBE)
    return builder.finish(builder.list(*[dict(target=cube, flags=MOVABLE, transform=transform)
                                         for transform in transforms]))


def test_any_crowd_matches_a_fresh_conversion():
    rng, count = np.random.default_rng(2), 3001
    loaded = Loaded(crowd([np.eye(4)] * count), 1 << 18)
    scattered = rng.uniform(-40, 40, (count, 3))
    # Each of these would give a plain Morton tree a level of its own.
    ladder = np.vstack([np.eye(3) * 1.5**k for k in range(90)])
    for places in (scattered, np.zeros((count, 3)), np.vstack([ladder, scattered])[:count]):
        transforms = [affine(translation=place) for place in places.astype(FLOAT)]
        loaded.move(range(count), transforms)
        fresh = Loaded(crowd(transforms), 1 << 18)
        rays = random_rays(rng, 300, 40)
        found, expected = (np.concatenate(scene.all_hits(rays)) for scene in (loaded, fresh))
        assert len(found) > 500 and np.array_equal(found, expected)
        points = places.astype(FLOAT)[::1 if places.any() else 300]
        assert loaded.inside(points).all()


def test_host_transforms_are_in_the_source_s_coordinates():
    builder, far = Builder(), np.array([500_000.25, 4_000_000.125, 0])
    cube = builder.mesh(**CUBE)
    tile = builder.list(dict(target=cube, flags=MOVABLE, transform=affine(translation=far)),
                        exact=True)
    loaded = Loaded(builder.finish(builder.list(dict(target=tile, flags=OF_LIST | MOVABLE))))
    loaded.move([0, 1], [affine(translation=far + (0, 0.001, 0)), affine(translation=(0, 10, 0))])
    loaded.add([dict(target=cube, flags=0, mask=NONE, user_id=NONE, material=NONE,
                     transform=affine(translation=far + (0, 20.002, 0)))])
    hits, = loaded.all_hits(np.array([[*far, 0, 1, 0]]))
    assert np.allclose(hits["t"], [9.001, 11.001, 19.002, 21.002], 0, 1e-5)
    transform = np.zeros((3, 4))
    call("scb_cl_get_instance", loaded.gpu, 0, np.zeros(8, UINT), transform)
    assert np.allclose(transform[:, 3], far + (0, 0.001, 0), 0, 1e-5)


@pytest.mark.parametrize("size", [2.0 ** -50, 2.0 ** 50])
def test_instances_of_extreme_scale_move(size):
    builder = Builder()
    wall = builder.mesh(**soup(size * np.array([(-1, -1, 0), (2, -1, 0), (-1, 2, 0)])))
    transform = np.diag([1 / size] * 3 + [1])
    loaded = Loaded(builder.finish(builder.list(
        dict(target=wall, flags=MOVABLE, transform=transform))))
    loaded.move([0], [affine(translation=(0, 0, 3)) @ transform])
    hits, = loaded.all_hits(np.array([[0, 0, 0, 0, 0, 1.0]]))
    assert list(hits["t"]) == pytest.approx([3])


def test_emitters_follow_their_instances():
    builder = Builder()
    lamp = builder.mesh(**soup([(0, 0, 0), (0.01, 0, 0), (0, 0.01, 0)]),
                        groups=[(0, builder.material(emission=(1, 1, 1)))])
    loaded = Loaded(builder.finish(builder.list(dict(target=lamp, flags=MOVABLE))))

    def density():
        return loaded.ask_points(np.array([[0, 0, 1]]), "ask_light", FLOAT)[0]
    near = density()
    loaded.move([0], [affine(translation=(0, 0, -2))])
    assert density() == pytest.approx(9 * near, 1e-3) and near > 0
    loaded.remove([0])
    assert density() == 0


def test_the_sample_sees_its_car_approach():
    lines = run(BUILD / "samples/traffic").stdout.splitlines()
    ranges = [float(line.split()[-1]) for line in lines]
    assert ranges == [40, 30, 20, 10, 5, np.inf]
