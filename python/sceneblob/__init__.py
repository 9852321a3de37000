"""Ray casting, closest points and signed distances on whole 3D scenes, on any OpenCL device.

    scene = sceneblob.load("city.glb")
    hits = scene.cast_rays(origins, directions)
    hits.t, hits.position, hits.normal
"""

from . import _c
from ._animation import Animation
from ._device import DeviceInfo, devices
from ._library import NONE
from .batches import CLOSEST, HIT, POINT, RAY, Batches
from .builder import Builder, Group
from .errors import (ArgumentError, DeviceError, Error, FileError, InvalidDataError, LimitError,
                     MissingFileError, OutOfMemoryError, SceneWarning, UnsupportedError)
from .hits import AllHits, ClosestPoints, Hits
from .kernels import Kernel
from .pictures import save_image
from .scene import Scene, load
from .sensors import camera_rays, lidar_rays, pinhole_rays
from .tables import Mesh, Table

__version__: str = _c.VERSION
__all__ = [
    "AllHits", "Animation", "ArgumentError", "Batches", "Builder", "CLOSEST", "ClosestPoints",
    "DeviceError", "DeviceInfo", "Error", "FileError", "Group", "HIT", "Hits", "InvalidDataError",
    "Kernel", "LimitError", "Mesh", "MissingFileError", "NONE", "OutOfMemoryError", "POINT", "RAY",
    "Scene", "SceneWarning", "Table", "UnsupportedError", "camera_rays", "devices", "lidar_rays",
    "load", "pinhole_rays", "save_image"]
