/* import_files defaults|options OUTPUT INPUT...: converts through scb_import, in the environment's
 * locale, and prints what the callbacks receive. */
#include <sceneblob/io.h>

#include <locale.h>
#include <stdio.h>
#include <string.h>

static void print_text(void *label, const char *text)
{
    printf("%s: %s\n", (const char *)label, text);
}

static void print_progress(void *label, const char *stage, float fraction)
{
    (void)label;
    (void)fraction;
    print_text("stage", stage);
}

int main(int argc, char **argv)
{
    if (argc < 4 || !setlocale(LC_ALL, ""))
        return 2;
    const scb_import_options options = {
        .build = {.flags = SCB_BUILD_PIN_ORIGIN | SCB_BUILD_FRESH_BVH,
                  .quality = SCB_QUALITY_FAST,
                  .max_texture_size = 1,
                  .origin = {1, 2, 3},
                  .warning = print_text,
                  .progress = print_progress,
                  .user = "warning"},
        .scale = 0.5,
        .up = SCB_UP_Z,
        .movable = (const char *[]){"*e*", "absent"},
        .movable_count = 2,
        .allowed_folders = (const char *[]){"."},
        .allowed_folder_count = 1,
        .file_read = print_text,
        .user = "file"};
    scb_scene *scene = NULL;
    scb_error err;
    scb_status status = strcmp(argv[1], "defaults") == 0
                            ? scb_import(argv[3], NULL, &scene, &err)
                            : scb_import_files((const char *const *)argv + 3, (uint32_t)argc - 3,
                                               &options, &scene, &err);
    if (status == SCB_OK)
        status = scb_save(scene, argv[2], NULL, &err);
    if (status != SCB_OK)
        print_text("error", err.message);
    printf("afterwards: %.1f\n", 0.5);
    scb_close(scene);
    return status != SCB_OK;
}
