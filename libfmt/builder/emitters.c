/* Each scene's placed emissive triangles, and an alias table that picks them by power. */
#include "builder/state.h"
#include "container/round.h"

#include <stdlib.h>

/* Past these a scene gets no table. Its triangles still emit, and a renderer finds them by hitting
 * them, as it does any triangle that the table lacks. */
#define MAX_EMITTERS 0x1p22
#define MAX_TRAVERSAL_STEPS 0x1p28

/* What expanding a mesh or list yields and costs. A double cannot wrap. */
typedef struct tally {
    double emitters;
    double steps;     /* To reach those. */
    double all_steps; /* To reach every triangle, as under an emissive override. */
} tally;

typedef struct emitter_search {
    scb_builder *builder;
    double *radiance; /* For each material. */
    tally *meshes;
    tally *lists;
    scb_emitter *emitters; /* Of the scene in hand. */
    double *powers;
    uint32_t count;
} emitter_search;

static double positive(double value)
{
    return scb_greater(value, 0);
}

/* `means` remembers each image's mean, and starts as zeros. */
static scb_status find_radiance(const scb_builder *builder, const scb_material *material,
                                double (*means)[4], double *out, scb_error *err)
{
    static const double luminance[3] = {0.2126, 0.7152, 0.0722};
    double colour[3];
    for (int k = 0; k < 3; k++)
        colour[k] = positive(material->emission[k]) * positive(material->emission_strength);
    uint32_t texture = material->textures[SCB_MAP_EMISSION];
    if (texture != SCB_NONE && scb_dot(colour, luminance) > 0) {
        uint32_t image = builder->tables.textures.items[texture].image;
        if (means[image][3] == 0)
            SCB_TRY(scb_image_mean(&builder->tables, image, means[image], err));
        means[image][3] = 1;
        for (int k = 0; k < 3; k++)
            colour[k] *= means[image][k];
    }
    *out = scb_dot(colour, luminance) * (material->flags & SCB_MATERIAL_DOUBLE_SIDED ? 2 : 1);
    return SCB_OK;
}

static bool emits(const emitter_search *search, uint32_t material)
{
    return material != SCB_NONE && search->radiance[material] > 0;
}

static uint32_t group_end(const scb_mesh *mesh, const scb_group *groups, uint32_t index)
{
    return index + 1 < mesh->group_count ? groups[mesh->first_group + index + 1].first_triangle
                                         : mesh->triangle_count;
}

/* What an instance adds to its list, where `material` is the override in force below it. */
static tally tally_of(const emitter_search *search, const scb_instance *instance, uint32_t material)
{
    if (instance->target == SCB_NONE || instance->mask == 0)
        return (tally){0};
    tally below = (scb_places_list(instance) ? search->lists : search->meshes)[instance->target];
    if (material != SCB_NONE) {
        below.emitters = emits(search, material)
                             ? (double)scb_summary_of(search->builder, instance)->triangle_count
                             : 0;
        below.steps = below.all_steps;
    }
    below.steps = below.emitters > 0 ? below.steps : 0;
    return below;
}

static void tally_all(const emitter_search *search)
{
    const scb_builder *builder = search->builder;
    const scb_group *groups = builder->tables.groups.items;
    const scb_instance *instances = builder->tables.instances.items;
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, MESHES); id++) {
        const scb_mesh *mesh = &builder->tables.meshes.items[id];
        search->meshes[id].steps = mesh->group_count;
        for (uint32_t i = 0; i < mesh->group_count; i++)
            if (emits(search, groups[mesh->first_group + i].material))
                search->meshes[id].emitters +=
                    group_end(mesh, groups, i) - groups[mesh->first_group + i].first_triangle;
    }
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++) {
        const scb_list *list = &builder->tables.lists.items[id];
        tally sum = {0, list->instance_count, list->instance_count};
        for (uint32_t i = list->first_instance; i < list->first_instance + list->instance_count;
             i++) {
            tally below = tally_of(search, &instances[i], instances[i].material);
            sum = (tally){sum.emitters + below.emitters, sum.steps + below.steps,
                          sum.all_steps + below.all_steps};
        }
        search->lists[id] = sum;
    }
}

/* Where the search stands. */
typedef struct path {
    scb_affine to_scene;
    uint32_t placement;
    uint32_t material;
    uint32_t mask;
} path;

/* Near enough for a share of the samples: a segment counts as a cylinder with half a sphere, and
 * the transform as a uniform scale. */
static double round_area(const scb_tables *tables, const scb_mesh *mesh, uint32_t primitive,
                         const scb_affine *map)
{
    scb_round shape;
    if (!scb_get_round(tables, mesh, primitive, &shape))
        return 0;
    double axis[3], radius = (shape.radii[0] + shape.radii[1]) / 2;
    for (int k = 0; k < 3; k++)
        axis[k] = shape.centres[1][k] - shape.centres[0][k];
    double height = sqrt(scb_dot(axis, axis)) + (mesh->flags & SCB_MESH_SPHERES ? 2 : 1) * radius;
    double scale = cbrt(scb_determinant(map));
    return 2 * M_PI * radius * height * scale * scale;
}

static double placed_area(const scb_builder *builder, const scb_mesh *mesh, uint32_t triangle,
                          const scb_affine *map)
{
    if (SCB_MESH_IS_ROUND(*mesh))
        return round_area(&builder->tables, mesh, triangle, map);
    const uint32_t *corners = builder->tables.triangles.items[mesh->first_triangle + triangle];
    float(*positions)[3] = &builder->tables.positions.items[mesh->first_vertex];
    double edges[2][3], normal[3];
    for (size_t e = 0; e < 2; e++) {
        double local[3];
        for (size_t k = 0; k < 3; k++)
            local[k] = (double)positions[corners[e + 1]][k] - positions[corners[0]][k];
        for (int k = 0; k < 3; k++)
            edges[e][k] = scb_dot(map->rows[k], local);
    }
    scb_cross(edges[0], edges[1], normal);
    return sqrt(scb_dot(normal, normal)) / 2;
}

static void add_triangles(emitter_search *search, const scb_mesh *mesh, const path *at,
                          scb_group group, uint32_t end)
{
    for (uint32_t triangle = group.first_triangle; triangle < end && emits(search, group.material);
         triangle++) {
        double power = search->radiance[group.material] *
                       placed_area(search->builder, mesh, triangle, &at->to_scene);
        if (power > 0 && isfinite(power)) {
            search->powers[search->count] = power;
            search->emitters[search->count++] =
                (scb_emitter){.placement = at->placement, .triangle = triangle};
        }
    }
}

static void visit_mesh(emitter_search *search, uint32_t id, const path *at)
{
    const scb_mesh *mesh = &search->builder->tables.meshes.items[id];
    const scb_group *groups = search->builder->tables.groups.items;
    if (at->material != SCB_NONE)
        add_triangles(search, mesh, at, (scb_group){0, at->material}, mesh->triangle_count);
    else
        for (uint32_t i = 0; i < mesh->group_count; i++)
            add_triangles(search, mesh, at, groups[mesh->first_group + i],
                          group_end(mesh, groups, i));
}

static void visit_list(emitter_search *search, uint32_t id, const path *at)
{
    const scb_list *list = &search->builder->tables.lists.items[id];
    const scb_instance *instances = search->builder->tables.instances.items;
    const scb_transform *transforms = search->builder->tables.transforms.items;
    for (uint32_t i = list->first_instance; i < list->first_instance + list->instance_count; i++) {
        const scb_instance *instance = &instances[i];
        uint32_t material = SCB_INHERIT_MATERIAL(at->material, *instance);
        if (!(at->mask & instance->mask) || tally_of(search, instance, material).emitters == 0)
            continue;
        scb_affine map = scb_widen_transform(&transforms[i]);
        path below = {scb_chain_affine(&at->to_scene, &map),
                      at->placement + instance->first_placement, material,
                      at->mask & instance->mask};
        if (scb_places_list(instance))
            visit_list(search, instance->target, &below);
        else
            visit_mesh(search, instance->target, &below);
    }
}

static uint32_t next_large(const double *shares, uint32_t from, uint32_t count)
{
    while (from < count && shares[from] < 1)
        from++;
    return from;
}

/* Walker's alias method in one sweep: each slot that is short is topped up from the current large
 * one, which in turn becomes short. `shares` come as powers. */
static void fill_alias_table(scb_emitter *emitters, double *shares, uint32_t count)
{
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += shares[i];
    for (uint32_t i = 0; i < count; i++) {
        emitters[i].probability = (float)(shares[i] / total);
        emitters[i].threshold = 1;
        emitters[i].alias = i;
        shares[i] = shares[i] / total * count;
    }
    uint32_t large = next_large(shares, 0, count);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t small = i; small <= i && shares[small] < 1 && large < count;) {
            emitters[small].threshold = (float)shares[small];
            emitters[small].alias = large;
            shares[large] -= 1 - shares[small];
            if (shares[large] >= 1)
                break;
            /* A slot that the sweep has passed must be topped up now. */
            small = large;
            large = next_large(shares, large + 1, count);
        }
}

static scb_status list_in_scene(emitter_search *search, scb_scene_record *scene, tally *spent,
                                scb_error *err)
{
    scb_builder *builder = search->builder;
    tally need = search->lists[scene->list];
    scene->first_emitter = SCB_COUNT_OF(builder, EMITTERS);
    if (need.emitters == 0)
        return SCB_OK;
    if (spent->emitters + need.emitters > MAX_EMITTERS ||
        spent->steps + need.steps > MAX_TRAVERSAL_STEPS) {
        scb_builder_warn(
            builder,
            "scene \"%s\" has too many placed emissive triangles (%.0f) for a sampling "
            "table; they light it only through rays that hit them",
            scb_stored_name(builder, scene->name), need.emitters);
        return SCB_OK;
    }
    spent->emitters += need.emitters;
    spent->steps += need.steps;
    SCB_TRY(scb_grow_table(builder, SCB_TABLE_EMITTERS, (uint64_t)need.emitters, &search->emitters,
                           err));
    search->powers = scb_allocate((uint64_t)need.emitters, sizeof *search->powers);
    if (!search->powers)
        return scb_fail_memory(err);
    search->count = 0;
    visit_list(search, scene->list, &(path){SCB_IDENTITY, 0, SCB_NONE, SCB_MASK_ALL});
    fill_alias_table(search->emitters, search->powers, search->count);
    free(search->powers);
    scene->emitter_count = search->count;
    builder->tables.emitters.count = scene->first_emitter + search->count;
    return SCB_OK;
}

static scb_status list_in_scenes(emitter_search *search, double (*means)[4], scb_error *err)
{
    scb_builder *builder = search->builder;
    bool any = false;
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, MATERIALS); id++) {
        SCB_TRY(find_radiance(builder, builder->tables.materials.items + id, means,
                              &search->radiance[id], err));
        any |= emits(search, id);
    }
    if (!any)
        return SCB_OK;
    tally_all(search);
    tally spent = {0};
    for (uint32_t i = 0; i < SCB_COUNT_OF(builder, SCENES); i++)
        SCB_TRY(list_in_scene(search, builder->tables.scenes.items + i, &spent, err));
    return SCB_OK;
}

scb_status scb_list_emitters(scb_builder *builder, scb_error *err)
{
    size_t mesh_count = SCB_COUNT_OF(builder, MESHES);
    tally *tallies = calloc(mesh_count + SCB_COUNT_OF(builder, LISTS), sizeof *tallies);
    double *radiance = scb_allocate(SCB_COUNT_OF(builder, MATERIALS), sizeof *radiance);
    double(*means)[4] = calloc((size_t)SCB_COUNT_OF(builder, IMAGES) + 1, sizeof *means);
    scb_status status = tallies && radiance && means
                            ? list_in_scenes(&(emitter_search){builder, radiance, tallies,
                                                               tallies + mesh_count, NULL, NULL, 0},
                                             means, err)
                            : scb_fail_memory(err);
    free(tallies);
    free(radiance);
    free(means);
    return status;
}
