/* Reads the statements of an MTL file. */
#include "import/obj/mtl.h"

#include "base/sizes.h"

#include <ctype.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct keyword {
    const char *word;
    int meaning;
} keyword;

static const keyword values[] = {{"Kd", MTL_KD},         {"Ks", MTL_KS},      {"Ke", MTL_KE},
                                 {"Tf", MTL_TF},         {"Ns", MTL_NS},      {"Ni", MTL_NI},
                                 {"d", MTL_D},           {"Tr", MTL_TR},      {"Pr", MTL_PR},
                                 {"Pm", MTL_PM},         {"Pc", MTL_PC},      {"Pcr", MTL_PCR},
                                 {"Ps", MTL_PS},         {"Pt", MTL_PT},      {"aniso", MTL_ANISO},
                                 {"anisor", MTL_ANISOR}, {"illum", MTL_ILLUM}};

static const keyword maps[] = {
    {"map_Kd", MTL_MAP_KD},     {"map_d", MTL_MAP_D},         {"map_opacity", MTL_MAP_D},
    {"map_Ke", MTL_MAP_KE},     {"map_Pr", MTL_MAP_PR},       {"map_Pm", MTL_MAP_PM},
    {"norm", MTL_MAP_NORM},     {"map_Kn", MTL_MAP_NORM},     {"bump", MTL_MAP_BUMP},
    {"map_bump", MTL_MAP_BUMP}, {"map_normal", MTL_MAP_NORM}, {"map_Ks", MTL_MAP_KS},
    {"map_Ps", MTL_MAP_PS},     {"map_Pc", MTL_MAP_PC},       {"map_Pcr", MTL_MAP_PCR}};

/* The meaning is how many numbers may follow, or 0 for one word. */
static const keyword options[] = {
    {"-o", 3},      {"-s", 3},      {"-t", 3},     {"-mm", 2},        {"-bm", 1},
    {"-boost", 1},  {"-texres", 1}, {"-clamp", 0}, {"-imfchan", 0},   {"-type", 0},
    {"-blendu", 0}, {"-blendv", 0}, {"-cc", 0},    {"-colorspace", 0}};

static int look_up(const keyword *table, size_t count, text_span word)
{
    for (size_t i = 0; i < count; i++)
        if (scan_is(word, table[i].word))
            return table[i].meaning;
    return -1;
}

/* Takes up to `most` words that are numbers, and returns how many. */
static int take_numbers(text_span *line, int most, float *out)
{
    int count = 0;
    text_span word;
    for (text_span rest = *line; count < most && scan_word(&rest, &word); *line = rest) {
        double number = 0;
        bool needs_double = false;
        const char *after = scan_any_coordinate(word.at, word.end, &number, &needs_double);
        if (!after || (after < word.end && *after != '#'))
            break;
        out[count++] = (float)number;
        if (after < word.end)
            rest.at = rest.end;
    }
    return count;
}

static void read_value(import_context *context, const import_file *file, text_span line, int value,
                       mtl_material *material)
{
    text_span rest = line;
    text_span word;
    scan_word(&rest, &word);
    if (scan_is(word, "spectral") || scan_is(word, "xyz")) {
        import_leave_out(context, "spectral colour", 1);
        return;
    }
    if (scan_is(word, "-halo"))
        line = rest;
    float numbers[3];
    int count = take_numbers(&line, 3, numbers);
    bool is_colour = value <= MTL_TF;
    if (count < (is_colour ? 3 : 1) && scan_word(&line, &word) && *word.at != '#') {
        import_warn(context, file, "material '%s': '%.*s' is no number, so its line is ignored",
                    material->name, (int)scb_smaller(scan_length(word), 40), word.at);
        return;
    }
    for (int i = count; count > 0 && i < 3; i++)
        numbers[i] = numbers[0];
    if (count > 0 && isfinite(numbers[0]) && isfinite(numbers[1]) && isfinite(numbers[2])) {
        memcpy(material->values[value], numbers, sizeof numbers);
        material->has[value] = true;
    }
}

/* If the line goes on with an option, takes it. */
static bool take_option(text_span *line, mtl_map *map)
{
    text_span rest = *line;
    text_span option;
    scan_word(&rest, &option);
    int most = look_up(options, COUNT_OF(options), option);
    if (most < 0)
        return false;
    text_span word = {0};
    if (most == 0)
        scan_word(&rest, &word);
    float numbers[3];
    int count = take_numbers(&rest, most, numbers);
    float *target = scan_is(option, "-o") ? map->offset : NULL;
    if (scan_is(option, "-s"))
        target = map->scale;
    if (scan_is(option, "-bm"))
        target = &map->bump_scale;
    for (int i = 0; target && i < count; i++)
        target[i] = isfinite(numbers[i]) ? numbers[i] : target[i];
    if (scan_is(option, "-clamp"))
        map->clamp = scan_is(word, "on");
    if (scan_is(option, "-imfchan") && word.at < word.end)
        map->channel = (char)tolower((unsigned char)*word.at);
    *line = rest;
    return true;
}

/* Options may stand on either side of the name, which may hold spaces. */
static bool read_map(workspace *space, text_span line, int kind, mtl_material *material)
{
    mtl_map map = {.scale = {1, 1, 1}, .bump_scale = 1};
    text_span name = {0};
    for (text_span word; line.at < line.end;) {
        if (take_option(&line, &map) || !scan_word(&line, &word))
            continue;
        if (name.at && scan_is(word, "#"))
            break;
        name = (text_span){name.at ? name.at : word.at, word.end};
    }
    if (!name.at)
        return true;
    name = scan_unquote(name);
    if (!material->maps)
        material->maps = workspace_adopt(space, calloc(MTL_MAP_COUNT, sizeof *material->maps));
    if (!material->maps)
        return false;
    material->maps[kind] = map;
    material->maps[kind].path = workspace_adopt(space, strndup(name.at, scan_length(name)));
    return material->maps[kind].path;
}

static bool is_other_map(text_span word)
{
    return (scan_length(word) > 4 && scan_is((text_span){word.at, word.at + 4}, "map_")) ||
           scan_is(word, "disp") || scan_is(word, "decal") || scan_is(word, "refl");
}

scb_status mtl_read(import_context *context, const import_file *file, mtl_set *set)
{
    const char *library = workspace_adopt(&set->space, strdup(file->path));
    if (!library)
        return import_fail_memory(context);
    mtl_material *material = NULL;
    text_span line;
    for (text_span text = scan_text(file); scan_line(&text, &line);) {
        text_span word;
        scan_word(&line, &word);
        if (scan_is(word, "newmtl")) {
            uint32_t number = mtl_find(set, scan_trim(line));
            if (number == SCB_NONE)
                return import_fail_memory(context);
            material = set->materials.items[number].library ? NULL : &set->materials.items[number];
            if (material)
                material->library = library;
        }
        if (!material)
            continue;
        int value = look_up(values, COUNT_OF(values), word);
        int map = look_up(maps, COUNT_OF(maps), word);
        if (value >= 0)
            read_value(context, file, line, value, material);
        else if (map >= 0 && !read_map(&set->space, line, map, material))
            return import_fail_memory(context);
        else if (map < 0 && is_other_map(word))
            import_leave_out(context, "ambient or other map", 1);
    }
    return SCB_OK;
}
