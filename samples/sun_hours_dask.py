"""The map of sun_hours.py, in tiles on two workers: sun_hours_dask.py terrain.obj hours.npy

For many machines, give Client the address of your scheduler. The workers need sun_hours.py, and the
terrain at the same path.
"""

import sys

import numpy as np
import sceneblob as sb
from distributed import Client, LocalCluster
from sun_hours import map_axes, sun_hours

if __name__ == "__main__":
    terrain = sb.load(sys.argv[1])
    east, north = map_axes(terrain)
    # Left alone, Dask serves its status pages on every network interface.
    private = dict(dashboard=False, dashboard_address="127.0.0.1:0")
    with LocalCluster(n_workers=0, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
                      scheduler_kwargs=private) as cluster, Client(cluster) as client:
        cluster.new_spec["options"].update(private)
        cluster.scale(2)
        client.wait_for_workers(2)
        shared = client.scatter(terrain, broadcast=True, hash=False)  # Each worker loads it once.
        tiles = [[client.submit(sun_hours, shared, columns, rows)
                  for columns in np.array_split(east, 4)] for rows in np.array_split(north, 2)]
        np.save(sys.argv[2], np.block(client.gather(tiles)))
