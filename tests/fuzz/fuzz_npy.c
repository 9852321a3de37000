/* Fuzzes the .npy reader. An array that becomes a table is then shown, declared and exported. */
#include "table_io.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use(const scb_scene *scene)
{
    scb_table_view view;
    char *header;
    if (scb_validate(scene, NULL) || scb_get_user_table(scene, 0, &view, NULL) ||
        scb_make_header(scene, &header, NULL) || table_export_npy(scene, NULL, "/dev/null", NULL))
        abort();
    scb_free_header(header);
    if (view.row_count > 0)
        json_decref(table_row_json(scene, &view, view.row_count - 1));
}

/* The input is the header's text, which gets the right lead and some data. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[32], name[] = "table";
    int file = memfd_create("npy", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const uint8_t lead[] = {0x93, 'N', 'U', 'M',           'P',
                            'Y',  1,   0,   (uint8_t)size, (uint8_t)(size >> 8)};
    scb_builder *builder;
    if (write(file, lead, sizeof lead) < 0 || write(file, data, size) < 0 ||
        write(file, data, size) < 0 || scb_builder_create(NULL, &builder, NULL) != SCB_OK)
        abort();
    scb_scene *scene = NULL;
    if (table_add_npy(builder, &(table_source){.name = name, .path = path, .kind = SCB_NONE},
                      NULL) == SCB_OK) {
        if (scb_builder_finish(builder, &scene, NULL) != SCB_OK)
            abort();
        use(scene);
    }
    scb_close(scene);
    scb_builder_destroy(builder);
    close(file);
    return 0;
}
