/* write_specimens FOLDER: saves the specimen scenes there, for the tests in Python and as the
 * fuzzer's seeds. */
#include "base/error.h"
#include "support/specimen.h"

#include <stdio.h>

static scb_status write_both(specimen_size size, const char *folder, const char *name,
                             scb_error *err)
{
    scb_scene *scene;
    SCB_TRY(specimen_build(size, &scene, err));
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.sblob", folder, name);
    scb_status status = scb_save(scene, path, NULL, err);
    snprintf(path, sizeof path, "%s/%s-compressed.sblob", folder, name);
    if (status == SCB_OK)
        status = scb_save(scene, path, &(scb_save_options){.flags = SCB_SAVE_COMPRESS}, err);
    scb_close(scene);
    return status;
}

int main(int argc, char **argv)
{
    scb_error err = {.message = "usage: write_specimens FOLDER"};
    if (argc == 2 && write_both(SPECIMEN_TINY, argv[1], "tiny", &err) == SCB_OK &&
        write_both(SPECIMEN_FAR, argv[1], "far", &err) == SCB_OK &&
        write_both(SPECIMEN_NESTED, argv[1], "nested", &err) == SCB_OK)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
