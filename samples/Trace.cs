// Builds a scene from C# arrays and traces it, through the C library as it is.
//   mcs -unsafe Trace.cs && mono Trace.exe
using System;
using System.Globalization;
using System.Runtime.InteropServices;

// The library's structs hold only scalars and pointers, so these need no marshalling.
#pragma warning disable 649 // Fields that stay zero, or that the library fills.
unsafe struct Error { public int status; public fixed byte rule[12]; public ulong offset; public fixed byte message[1000]; }
unsafe struct Strided { public void* data; public ulong strideBytes; }
unsafe struct Mesh
{
    public IntPtr name;
    public uint vertexCount, triangleCount, positionType, indexType;
    public Strided positions, triangles, normals, tangents, uv0, uv1, colours;
    public IntPtr faces, groups;
    public uint groupCount;
}
unsafe struct Instance
{
    public const uint OfList = 1, HasTransform = 0x100, HasUserId = 0x400;
    public IntPtr name;
    public uint target, flags, mask, userId, material, reserved;
    public fixed double transform[12];
}
unsafe struct Device
{
    public IntPtr id;
    public ulong type, memoryBytes, maxBufferBytes;
    public uint computeUnits, sharesHostMemory;
    public fixed byte name[128], platform[128], driver[128];
}
unsafe struct HostRays { public void* rays, masks; public ulong count; public uint type, flags, mask, reserved; public double* deviceSeconds; }
struct Hit { public float t, u, v; public uint triangle, placement; }
unsafe struct Placement { public uint mesh, instance, mask, userId, material, depth; public fixed double toWorld[12]; }

static unsafe class Trace
{
    const string Library = "sceneblob";
    const uint None = 0xffffffff, NoInterval = 2;

    [DllImport(Library)] static extern int scb_builder_create(void* options, out IntPtr builder, ref Error err);
    [DllImport(Library)] static extern int scb_builder_add_mesh(IntPtr builder, ref Mesh mesh, out uint id, ref Error err);
    [DllImport(Library)] static extern int scb_builder_add_list(IntPtr builder, string name, Instance* instances, uint count, out uint id, ref Error err);
    [DllImport(Library)] static extern int scb_builder_add_scene(IntPtr builder, string name, uint list, uint flags, out uint id, ref Error err);
    [DllImport(Library)] static extern int scb_builder_finish(IntPtr builder, out IntPtr scene, ref Error err);
    [DllImport(Library)] static extern void scb_builder_destroy(IntPtr builder);
    [DllImport(Library)] static extern int scb_get_placement(IntPtr scene, uint sceneIndex, uint placement, out Placement info, uint* path, uint capacity, ref Error err);
    [DllImport(Library)] static extern void scb_close(IntPtr scene);
    [DllImport(Library)] static extern int scb_cl_choose_device(string choice, out Device device, ref Error err);
    [DllImport(Library)] static extern int scb_cl_create_queue(IntPtr device, out IntPtr context, out IntPtr queue, ref Error err);
    [DllImport(Library)] static extern int scb_cl_load(IntPtr scene, IntPtr queue, void* options, out IntPtr gpu, ref Error err);
    [DllImport(Library)] static extern int scb_cl_intersect_host(IntPtr gpu, ref HostRays rays, Hit* hits, ref Error err);
    [DllImport(Library)] static extern void scb_cl_unload(IntPtr gpu);

    static Error err;

    static void Check(int status)
    {
        if (status != 0)
            fixed (Error* e = &err)
                throw new InvalidOperationException(new string((sbyte*)e->message));
    }

    static Instance Moved(uint target, uint flags, double x, double z, uint userId)
    {
        var instance = new Instance { target = target, userId = userId };
        instance.flags = flags | Instance.HasTransform | Instance.HasUserId;
        instance.transform[0] = instance.transform[5] = instance.transform[10] = 1;
        instance.transform[3] = x;
        instance.transform[11] = z;
        return instance;
    }

    static uint AddList(IntPtr builder, string name, params Instance[] instances)
    {
        uint id;
        fixed (Instance* first = instances)
            Check(scb_builder_add_list(builder, name, first, (uint)instances.Length, out id, ref err));
        return id;
    }

    // A square, a list of two of them, and a scene that places that list twice.
    static IntPtr BuildScene()
    {
        float[] positions = { 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0 };
        uint[] triangles = { 0, 1, 2, 0, 2, 3 };
        IntPtr builder, scene;
        uint square, sceneId;
        Check(scb_builder_create(null, out builder, ref err));
        fixed (float* p = positions)
        fixed (uint* t = triangles)
        {
            var mesh = new Mesh { vertexCount = 4, triangleCount = 2 };
            mesh.positions.data = p;
            mesh.triangles.data = t;
            Check(scb_builder_add_mesh(builder, ref mesh, out square, ref err));
        }
        uint pair = AddList(builder, "pair", Moved(square, 0, 0, 0, 7), Moved(square, 0, 2, 1, 8));
        uint root = AddList(builder, "root", Moved(pair, Instance.OfList, 0, 0, None), Moved(pair, Instance.OfList, 4, 2, None));
        Check(scb_builder_add_scene(builder, "steps", root, 0, out sceneId, ref err));
        Check(scb_builder_finish(builder, out scene, ref err));
        scb_builder_destroy(builder);
        return scene;
    }

    static void Main()
    {
        IntPtr scene = BuildScene(), context, queue, gpu;
        Device device;
        Check(scb_cl_choose_device(null, out device, ref err));
        Check(scb_cl_create_queue(device.id, out context, out queue, ref err));
        Check(scb_cl_load(scene, queue, null, out gpu, ref err));

        var hits = new Hit[5];
        var rays = new float[6 * hits.Length];
        for (int i = 0; i < hits.Length; i++)
            new[] { 2 * i + 0.25f, 0.75f, 10, 0, 0, -1 }.CopyTo(rays, 6 * i);
        fixed (float* r = rays)
        fixed (Hit* h = hits)
        {
            var batch = new HostRays { rays = r, count = (ulong)hits.Length, flags = NoInterval };
            Check(scb_cl_intersect_host(gpu, ref batch, h, ref err));
        }
        foreach (Hit hit in hits)
        {
            if (hit.placement == None)
            {
                Console.WriteLine("miss");
                continue;
            }
            Placement info;
            Check(scb_get_placement(scene, 0, hit.placement, out info, null, 0, ref err));
            Console.WriteLine(string.Format(CultureInfo.InvariantCulture, "t {0:F2} triangle {1} placement {2} user id {3}",
                                            hit.t, hit.triangle, hit.placement, info.userId));
        }
        scb_cl_unload(gpu);
        scb_close(scene);
    }
}
