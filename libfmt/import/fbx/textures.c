/* Textures: their images, embedded or named, and how they are sampled. */
#include "import/fbx/surface.h"

enum { MAX_TEXTURE_DEPTH = 8 };

static text_span absolute_name(const fbx_document *d, const fbx_object *owner)
{
    text_span name = fbx_child_value(d, owner->record, "FileName").text;
    return scan_length(name) ? name : fbx_child_value(d, owner->record, "Filename").text;
}

/* 3ds Max's procedural maps and OSL bitmaps have their file among their properties. */
static text_span file_name(const fbx_graph *g, const fbx_object *owner)
{
    const text_span names[] = {
        fbx_child_value(&g->document, owner->record, "RelativeFilename").text,
        absolute_name(&g->document, owner), fbx_string(g, owner, "3dsMax|parameters|Filename"),
        fbx_string(g, owner, "3dsMax|ai_image Parameters/Connections|filename")};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (scan_length(names[i]) > 0)
            return names[i];
    return (text_span){0};
}

scb_status fbx_index_videos(fbx_reader *r)
{
    const fbx_graph *g = &r->graph;
    for (uint32_t i = 0; i < g->objects.count; i++) {
        const fbx_object *video = g->objects.items[i];
        if (video->kind != FBX_VIDEO)
            continue;
        text_span name = file_name(g, video);
        if (name.at && fbx_child_array(&g->document, video->record, "Content").count > 0 &&
            !scb_dict_set(&r->videos, name.at, scan_length(name), i))
            return import_fail_memory(r->context);
    }
    return SCB_OK;
}

static fbx_array find_content(const fbx_reader *r, const fbx_object *video, text_span name)
{
    const fbx_graph *g = &r->graph;
    fbx_array content = fbx_child_array(&g->document, video ? video->record : NULL, "Content");
    uint32_t other = name.at ? scb_dict_get(&r->videos, name.at, scan_length(name)) : SCB_NONE;
    return content.count > 0 || other == SCB_NONE
               ? content
               : fbx_child_array(&g->document, g->objects.items[other]->record, "Content");
}

/* Of layers, or of a node that works on other textures, the first image is taken. */
static const fbx_object *find_image(fbx_reader *r, const fbx_object *texture)
{
    for (int depth = 0; texture && depth < MAX_TEXTURE_DEPTH; depth++) {
        if (file_name(&r->graph, texture).at || fbx_source(texture, FBX_VIDEO))
            return texture;
        const fbx_link *first = fbx_seek(texture->first_in, FBX_TEXTURE);
        if (first && (fbx_seek(first->next_in, FBX_TEXTURE) || texture->kind == FBX_TEXTURE))
            import_leave_out(r->context, "texture operation", 1);
        texture = first ? first->source : NULL;
    }
    import_leave_out(r->context, "procedural texture", 1);
    return NULL;
}

static uint32_t find_uv_set(fbx_reader *r, const fbx_object *mesh, text_span name)
{
    uint32_t set = 0;
    const fbx_record *record = mesh && scan_length(name) ? mesh->record : NULL;
    FBX_EACH_CHILD (layer, record) {
        if (!fbx_is(layer->name, "LayerElementUV"))
            continue;
        if (fbx_same(fbx_child_value(&r->graph.document, layer, "Name").text, name)) {
            import_leave_out(r->context, "UV set", set > 1);
            return set > 1 ? 0 : set;
        }
        set++;
    }
    return 0;
}

/* The file's v runs up the image, and ours down. */
static void read_uv_transform(const fbx_graph *g, const fbx_object *texture, scb_texture *out)
{
    static const scb_affine flip = {{{1, 0, 0, 0}, {0, -1, 0, 1}, {0, 0, 1, 0}}};
    static const scb_affine swap = {{{0, 1, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 0}}};
    double shift[3] = {0}, degrees[3] = {0}, scale[3] = {1, 1, 1}, pivot[3] = {0}, fixed[3] = {0};
    fbx_vector(g, texture, "Translation", shift);
    fbx_vector(g, texture, "Rotation", degrees);
    fbx_vector(g, texture, "Scaling", scale);
    fbx_vector(g, texture, "TextureRotationPivot", pivot);
    fbx_vector(g, texture, "TextureScalingPivot", fixed);
    scb_affine map = scb_scaling(scale[0], scale[1], scale[2]), turn = fbx_rotation(degrees, 0);
    for (int i = 0; i < 3; i++) {
        map.rows[i][3] = fixed[i] * (1 - scale[i]) - pivot[i];
        turn.rows[i][3] = pivot[i] + shift[i];
    }
    map = scb_chain_affine(&turn, &map);
    if (fbx_number(g, texture, "UVSwap", 0) != 0)
        map = scb_chain_affine(&map, &swap);
    map = scb_chain_affine(&map, &flip);
    map = scb_chain_affine(&flip, &map);
    for (int row = 0; row < 2 && scb_affine_fits(&map); row++)
        for (int column = 0; column < 3; column++)
            out->transform[row][column] = (float)map.rows[row][column + column / 2] + 0.0F;
}

scb_status fbx_read_texture(fbx_reader *r, const fbx_object *texture, const fbx_object *mesh,
                            sampled_image *out)
{
    fbx_graph *g = &r->graph;
    *out = (sampled_image){0};
    texture = texture ? find_image(r, texture) : NULL;
    if (!texture)
        return SCB_OK;
    const fbx_object *video = fbx_source(texture, FBX_VIDEO);
    text_span name = file_name(g, video && file_name(g, video).at ? video : texture);
    fbx_array content = find_content(r, video, name);
    if (!name.at && content.count == 0)
        return SCB_OK;
    SCB_TRY(fbx_charge(r, scan_length(name) + (mesh ? mesh->record->size : 0)));
    out->source = (image_source){.path = fbx_text(g, name.at ? name : texture->name),
                                 .bytes = content.count ? content.items : NULL,
                                 .size_bytes = content.count};
    if (!out->source.path)
        return import_fail_memory(r->context);
    scb_default_texture(0, &out->sampling);
    out->sampling.uv_set = find_uv_set(r, mesh, fbx_string(g, texture, "UVSet"));
    for (int i = 0; i < 2; i++)
        if (fbx_number(g, texture, i ? "WrapModeV" : "WrapModeU", 0) != 0)
            out->sampling.wrap[i] = SCB_WRAP_CLAMP;
    read_uv_transform(g, texture, &out->sampling);
    return SCB_OK;
}

/* Version 6 */

static const char *property_of_layer(text_span layer)
{
    static const char *const pairs[][2] = {
        {"LayerElementTexture", "DiffuseColor"},
        {"LayerElementDiffuseFactorTextures", "DiffuseFactor"},
        {"LayerElementEmissive_Textures", "EmissiveColor"},
        {"LayerElementEmissiveTextures", "EmissiveColor"},
        {"LayerElementSpecularTextures", "SpecularColor"},
        {"LayerElementSpecularFactorTextures", "SpecularFactor"},
        {"LayerElementTransparentTextures", "TransparentColor"},
        {"LayerElementTransparencyFactorTextures", "TransparentColor"},
        {"LayerElementNormalMapTextures", "NormalMap"},
        {"LayerElementBumpTextures", "Bump"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (fbx_is(layer, pairs[i][0]))
            return pairs[i][1];
    return "Other";
}

typedef SCB_ARRAY(fbx_object *) object_list;

typedef struct face_textures {
    object_list materials, textures;
    fbx_array slots;
} face_textures;

static scb_status link_once(fbx_reader *r, fbx_object *texture, fbx_object *material,
                            const char *property, bool *is_lost)
{
    FBX_EACH_LINK (link, material, FBX_TEXTURE) {
        SCB_TRY(fbx_charge(r, 1));
        if (fbx_is(link->property, property)) {
            *is_lost |= link->source != texture;
            return SCB_OK;
        }
    }
    return fbx_add_link(&r->graph, texture, material, fbx_span(property));
}

static uint32_t index_at(fbx_array array, size_t face)
{
    return array.count ? ((const uint32_t *)array.items)[face < array.count ? face : 0] : 0;
}

static scb_status link_layer(fbx_reader *r, const face_textures *faces, const fbx_record *layer)
{
    fbx_array ids = fbx_child_array(&r->graph.document, layer, "TextureId");
    const char *property = ids.count ? property_of_layer(layer->name) : NULL;
    bool is_lost = false;
    for (size_t face = 0; property && (face < ids.count || face < faces->slots.count); face++) {
        uint32_t id = index_at(ids, face), slot = index_at(faces->slots, face);
        SCB_TRY(fbx_charge(r, 1));
        if (id >= faces->textures.count)
            continue;
        if (slot < faces->materials.count)
            SCB_TRY(link_once(r, faces->textures.items[id], faces->materials.items[slot], property,
                              &is_lost));
        else
            is_lost = true;
    }
    import_leave_out(r->context, "texture", is_lost);
    return SCB_OK;
}

static scb_status link_model(fbx_reader *r, const fbx_object *model, face_textures *faces)
{
    faces->materials.count = faces->textures.count = 0;
    for (const fbx_link *link = model->first_in; link; link = link->next_in) {
        fbx_kind kind = link->source->kind;
        object_list *list = kind == FBX_MATERIAL ? &faces->materials : &faces->textures;
        if ((kind == FBX_MATERIAL || kind == FBX_TEXTURE) && !SCB_PUSH(list, link->source))
            return import_fail_memory(r->context);
    }
    const fbx_object *mesh = fbx_source(model, FBX_MESH);
    if (!mesh || faces->textures.count == 0)
        return SCB_OK;
    SCB_TRY(fbx_charge(r, mesh->record->size));
    faces->slots = fbx_child_array(&r->graph.document,
                                   fbx_child(mesh->record, "LayerElementMaterial"), "Materials");
    FBX_EACH_CHILD (layer, mesh->record)
        SCB_TRY(link_layer(r, faces, layer));
    return SCB_OK;
}

scb_status fbx_link_face_textures(fbx_reader *r)
{
    face_textures faces = {0};
    scb_status status = SCB_OK;
    for (size_t i = 0; i < r->nodes.count && status == SCB_OK; i++)
        status = link_model(r, r->nodes.items[i].model, &faces);
    free((void *)faces.materials.items);
    free((void *)faces.textures.items);
    return status;
}
