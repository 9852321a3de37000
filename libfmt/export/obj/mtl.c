/* An OBJ's material library, with the PBR statements, and its images. */
#include "export/obj/obj.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

/* Leaves room for a suffix. */
#define MAX_WORD_BYTES (OBJ_MAX_NAME_BYTES - 48)

obj_name obj_make_name(const char *text)
{
    obj_name out;
    size_t length = strnlen(text, MAX_WORD_BYTES);
    while (length > 0 && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        out.text[i] =
            (char)(byte <= ' ' || byte == 127 || byte == '#' || byte == '\\' ? '_' : byte);
    }
    out.text[length] = 0;
    return out;
}

obj_name *mtl_name_materials(export_job *job)
{
    size_t count = job->counts[SCB_TABLE_MATERIALS];
    obj_name *names = scb_allocate(count + 1, sizeof *names);
    json_t *taken = json_object();
    for (size_t i = 0; export_need(job, names && taken) && i <= count; i++) {
        const char *given =
            i < count ? scb_get_name(job->scene, job->materials[i].name) : "default";
        names[i] = obj_make_name(given[0] ? given : "material");
        size_t length = strlen(names[i].text);
        /* The plain name's entry counts the suffixes that were tried on it. */
        json_t *tries = json_object_get(taken, names[i].text);
        while (json_object_get(taken, names[i].text)) {
            json_integer_set(tries, json_integer_value(tries) + 1);
            snprintf(names[i].text + length, sizeof names[i].text - length, "_%lld",
                     (long long)json_integer_value(tries));
        }
        export_need(job, json_object_set_new_nocheck(taken, names[i].text, json_integer(1)) == 0);
    }
    json_decref(taken);
    return names;
}

static const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static obj_name name_beside(const export_job *job, const char *ending)
{
    obj_name name = obj_make_name(file_name_of(job->path));
    size_t length = strlen(name.text) - (scb_ends_with(name.text, ".obj") ? 4 : 0);
    snprintf(name.text + length, sizeof name.text - length, "%s", ending);
    return name;
}

obj_name mtl_library_name(const export_job *job)
{
    return name_beside(job, ".mtl");
}

static void write_beside(export_job *job, const obj_name *name, const void *bytes,
                         size_t size_bytes)
{
    char *path = NULL;
    int folder_length = (int)(file_name_of(job->path) - job->path);
    if (asprintf(&path, "%.*s%s", folder_length, job->path, name->text) < 0)
        path = NULL;
    if (export_need(job, path != NULL))
        export_check(job, scb_write_file(path, bytes, size_bytes, job->err));
    free(path);
}

/* An image is named by its contents, so that it never replaces another that lies there. */
static void write_images(export_job *job, obj_name *names)
{
    png_file *files = export_encode_images(job);
    for (uint32_t i = 0; files && i < job->counts[SCB_TABLE_IMAGES]; i++) {
        if (files[i].count == 0)
            continue;
        char ending[24];
        snprintf(ending, sizeof ending, "-%012" PRIx64 ".png",
                 XXH3_64bits(files[i].items, files[i].count) >> 16);
        names[i] = name_beside(job, ending);
        write_beside(job, &names[i], files[i].items, files[i].count);
    }
    export_free_images(job, files);
}

typedef struct library {
    const export_job *job;
    const obj_name *image_names;
    FILE *text;
} library;

static void print_map(const library *out, const char *statement, uint32_t id)
{
    if (id == SCB_NONE)
        return;
    const scb_texture *texture = &out->job->textures[id];
    const float(*m)[3] = texture->transform;
    if (texture->uv_set != 0 || m[0][1] != 0 || m[1][0] != 0)
        cli_warning("a texture loses its rotation or second UV set, which OBJ cannot hold");
    fputs(statement, out->text);
    if (m[0][0] != 1 || m[1][1] != 1 || m[0][2] != 0 || m[1][2] != 0)
        fprintf(out->text, " -s %.9g %.9g 1 -o %.9g %.9g 0", m[0][0], m[1][1], m[0][2],
                1 - (double)m[1][1] - m[1][2]);
    if (texture->wrap[0] == SCB_WRAP_CLAMP && texture->wrap[1] == SCB_WRAP_CLAMP)
        fputs(" -clamp on", out->text);
    fprintf(out->text, " %s\n", out->image_names[texture->image].text);
}

static void print_colour(const library *out, const char *statement, const float *colour, float gain)
{
    fprintf(out->text, "%s %.9g %.9g %.9g\n", statement, gain * colour[0], gain * colour[1],
            gain * colour[2]);
}

static void print_material(const library *out, const char *name, const scb_material *material)
{
    const uint32_t *maps = material->textures;
    bool is_glass = material->transmission > 0;
    bool has_alpha = material->alpha_mode != SCB_ALPHA_OPAQUE;
    float opacity = has_alpha ? material->base_colour[3] : 1;
    fprintf(out->text, "newmtl %s\nillum %d\n", name, is_glass ? 7 : 2);
    print_colour(out, "Kd", material->base_colour, 1);
    print_colour(out, "Ke", material->emission, material->emission_strength);
    if (is_glass)
        print_colour(out, "Tf", material->base_colour, 1);
    /* The Blinn-Phong exponent of the same highlight, for readers that lack Pr. */
    double exponent = fmax(0, fmin(2 / pow(material->roughness, 4) - 2, 1000));
    fprintf(out->text, "Ns %.6g\nPr %.9g\nPm %.9g\nNi %.9g\nd %.9g\n", exponent,
            material->roughness, material->metallic, material->ior,
            is_glass ? 1 - material->transmission : opacity);
    print_map(out, "map_Kd", maps[SCB_MAP_BASE_COLOUR]);
    print_map(out, "map_d -imfchan m", has_alpha ? maps[SCB_MAP_BASE_COLOUR] : SCB_NONE);
    print_map(out, "map_Ke", maps[SCB_MAP_EMISSION]);
    /* A reader takes a factor of 0 beside a map as "the map alone". */
    print_map(out, "map_Pr -imfchan g",
              material->roughness > 0 ? maps[SCB_MAP_METALLIC_ROUGHNESS] : SCB_NONE);
    print_map(out, "map_Pm -imfchan b",
              material->metallic > 0 ? maps[SCB_MAP_METALLIC_ROUGHNESS] : SCB_NONE);
    char normal[40];
    snprintf(normal, sizeof normal, "norm -bm %.9g", material->normal_scale);
    print_map(out, normal, maps[SCB_MAP_NORMAL]);
    fputc('\n', out->text);
}

void mtl_write(export_job *job, const obj_name *names, bool with_none)
{
    uint32_t count = job->counts[SCB_TABLE_MATERIALS];
    obj_name *image_names = calloc((size_t)job->counts[SCB_TABLE_IMAGES] + 1, sizeof *image_names);
    char *text = NULL;
    size_t size_bytes = 0;
    library out = {job, image_names, open_memstream(&text, &size_bytes)};
    if (export_need(job, image_names && out.text)) {
        write_images(job, image_names);
        for (uint32_t i = 0; i < count; i++)
            print_material(&out, names[i].text, &job->materials[i]);
        if (with_none)
            fprintf(out.text, "newmtl %s\nKd 0.8 0.8 0.8\n", names[count].text);
        export_need(job, !ferror(out.text));
    }
    if (out.text && export_need(job, fclose(out.text) == 0)) {
        obj_name name = mtl_library_name(job);
        write_beside(job, &name, text, size_bytes);
    }
    free(text);
    free(image_names);
}
