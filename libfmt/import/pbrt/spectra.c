/* pbrt's ways of giving a colour, reduced to linear sRGB. */
#include "import/pbrt/appearance.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { SHORTEST_NM = 380, LONGEST_NM = 780, STEP_NM = 5, MAX_FILE_BYTES = 100000 };

/* Pairs of wavelength and value, or none for a black body. */
typedef struct spectrum {
    const double *pairs;
    size_t pair_count;
    double kelvin;
} spectrum;

typedef struct named_colour {
    const char *prefix;
    double rgb[3];
} named_colour;

/* Reflectance at normal incidence. */
static const named_colour metals[] = {
    {"metal-Ag-", {0.97, 0.96, 0.92}},   {"metal-Al-", {0.91, 0.92, 0.92}},
    {"metal-Au-", {1.00, 0.77, 0.34}},   {"metal-Cu-", {0.95, 0.64, 0.54}},
    {"metal-CuZn-", {0.91, 0.78, 0.42}}, {"metal-MgO-", {0.07, 0.07, 0.07}},
    {"metal-TiO2-", {0.18, 0.19, 0.21}},
};

/* Indices of refraction, and illuminants of luminance 1. */
static const named_colour built_in[] = {
    {"glass-BK7", {1.52, 1.52, 1.52}},
    {"glass-BAF10", {1.67, 1.67, 1.67}},
    {"glass-FK51A", {1.49, 1.49, 1.49}},
    {"glass-LASF9", {1.85, 1.85, 1.85}},
    {"glass-F5", {1.67, 1.67, 1.67}},
    {"glass-F10", {1.73, 1.73, 1.73}},
    {"glass-F11", {1.78, 1.78, 1.78}},
    {"stdillum-A", {1.85, 0.83, 0.23}},
    {"stdillum-D50", {1.18, 0.98, 0.72}},
    {"stdillum-", {1, 1, 1}},
    {"illum-", {1, 1, 1}},
};

static bool look_up(const named_colour *table, size_t count, const char *name, double rgb[3])
{
    for (size_t i = 0; i < count; i++)
        if (strncasecmp(name, table[i].prefix, strlen(table[i].prefix)) == 0) {
            memcpy(rgb, table[i].rgb, sizeof table[i].rgb);
            return true;
        }
    return false;
}

bool pbrt_named_metal(const char *name, double rgb[3])
{
    return look_up(metals, sizeof metals / sizeof *metals, name, rgb);
}

static void xyz_to_rgb(const double xyz[3], double rgb[3])
{
    static const scb_affine to_rgb = {{{3.240479, -1.537150, -0.498535, 0},
                                       {-0.969256, 1.875991, 0.041556, 0},
                                       {0.055648, -0.204043, 1.057311, 0}}};
    scb_map_point(&to_rgb, xyz, rgb);
}

static double lobe(double nm, double centre, double width_below, double width_above)
{
    double distance = (nm - centre) / (nm < centre ? width_below : width_above);
    return exp(-0.5 * distance * distance);
}

/* The CIE 1931 observer as fitted by Wyman, Sloan and Shirley, JCGT 2(2), 2013. */
static void observe(double nm, double xyz[3])
{
    xyz[0] = 1.056 * lobe(nm, 599.8, 37.9, 31.0) + 0.362 * lobe(nm, 442.0, 16.0, 26.7) -
             0.065 * lobe(nm, 501.1, 20.4, 26.2);
    xyz[1] = 0.821 * lobe(nm, 568.8, 46.9, 40.5) + 0.286 * lobe(nm, 530.9, 16.3, 31.1);
    xyz[2] = 1.217 * lobe(nm, 437.0, 11.8, 36.0) + 0.681 * lobe(nm, 459.0, 26.0, 13.8);
}

static double planck(double nm, double kelvin)
{
    return 1 / (pow(nm, 5) * expm1(1.4387769e7 / (nm * kelvin)));
}

/* A black body is 1 at its peak. */
static double value_at(const spectrum *s, double nm)
{
    if (s->pair_count == 0)
        return planck(nm, s->kelvin) / planck(2.8977721e6 / s->kelvin, s->kelvin);
    size_t above = 0;
    while (above < s->pair_count && s->pairs[2 * above] < nm)
        above++;
    if (above == 0 || above == s->pair_count)
        return s->pairs[above == 0 ? 1 : 2 * above - 1];
    const double *p = s->pairs + 2 * (above - 1);
    return p[1] + (p[3] - p[1]) * (nm - p[0]) / (p[2] - p[0]);
}

static void integrate(const spectrum *s, bool emitter, bool unit_luminance, double rgb[3])
{
    double xyz[3] = {0};
    double flat[3] = {0};
    for (int nm = SHORTEST_NM; nm <= LONGEST_NM; nm += STEP_NM) {
        double weights[3];
        double value = value_at(s, nm);
        observe(nm, weights);
        for (int i = 0; i < 3; i++) {
            xyz[i] += weights[i] * value;
            flat[i] += weights[i];
        }
    }
    double white[3];
    xyz_to_rgb(flat, white);
    xyz_to_rgb(xyz, rgb);
    double luminance = unit_luminance ? xyz[1] : flat[1];
    /* A surface that treats all wavelengths alike is grey. */
    for (int i = 0; i < 3; i++)
        rgb[i] = fmax(rgb[i] / (emitter ? luminance : white[i]), 0);
}

static scb_status read_spectrum_file(pbrt_reader *reader, const char *name, pbrt_parameter *out)
{
    import_file file;
    SCB_TRY(import_open_named(reader->context, reader->file, name, IMPORT_PARSED, &file));
    pbrt_lexer lexer;
    pbrt_lexer_start(&lexer, reader->context, &file);
    scb_status status = SCB_OK;
    if (file.size > MAX_FILE_BYTES)
        status = import_fail_as(reader->context, SCB_ERR_LIMIT, &file,
                                "a spectrum is past the limit of %d bytes", MAX_FILE_BYTES);
    while (status == SCB_OK && pbrt_peek(&lexer) != EOF) {
        double number = 0;
        status = pbrt_read_number(&lexer, &number);
        if (status == SCB_OK && !SCB_PUSH(&out->numbers, number))
            status = import_fail_memory(reader->context);
    }
    pbrt_lexer_free(&lexer);
    import_close(&file);
    return status;
}

static void spectrum_colour(pbrt_reader *reader, const pbrt_parameter *parameter, bool emitter,
                            double rgb[3])
{
    pbrt_parameter from_file = {0};
    if (parameter->strings.count > 0) {
        const char *name = parameter->strings.items[0];
        if (look_up(built_in, sizeof built_in / sizeof *built_in, name, rgb) ||
            pbrt_named_metal(name, rgb))
            return;
        if (read_spectrum_file(reader, name, &from_file) == SCB_OK)
            parameter = &from_file;
        else
            import_warn(reader->context, NULL, "%s", reader->context->err->message);
    }
    spectrum s = {parameter->numbers.items, parameter->numbers.count / 2, 0};
    if (s.pair_count > 0)
        integrate(&s, emitter, emitter && !pbrt_is_version_3(reader), rgb);
    pbrt_parameter_free(&from_file);
}

void pbrt_colour(pbrt_reader *reader, const pbrt_parameter *parameter, bool emitter, double rgb[3])
{
    if (!parameter || parameter->type == PBRT_TEXT || parameter->type == PBRT_TEXTURE)
        return;
    const double *numbers = parameter->numbers.items;
    if (parameter->type == PBRT_SPECTRUM) {
        spectrum_colour(reader, parameter, emitter, rgb);
    } else if (parameter->type == PBRT_XYZ) {
        xyz_to_rgb(numbers, rgb);
    } else if (parameter->type == PBRT_BLACKBODY) {
        /* pbrt-v3 gives a temperature and a scale; pbrt-v4 gives a temperature. */
        bool scaled = parameter->numbers.count > 1;
        integrate(&(spectrum){.kelvin = numbers[0]}, true, !scaled, rgb);
        for (int i = 0; scaled && i < 3; i++)
            rgb[i] *= numbers[1];
    } else {
        for (int i = 0; i < 3; i++)
            rgb[i] = numbers[parameter->numbers.count == 3 ? i : 0];
    }
}
