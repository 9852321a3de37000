/* Between the C of OpenUSD's helper and its C++. */
#ifndef SCB_IMPORT_MODULES_USD_SHIM_H
#define SCB_IMPORT_MODULES_USD_SHIM_H

#ifdef __cplusplus
extern "C" {
#endif

#include "import/modules/helper/output.h"
#include "import/usd/records.h"

#include <stdbool.h>

/* A layer or package. It lasts as long as the process. */
typedef struct layer_file {
    const char *identifier; /* Its path without links. */
    const char *path;
    const char *format; /* "usd" or "usdz". */
    helper_part bytes;
} layer_file;

/* main.c */

/* OpenUSD asks about every asset. Those that are not layers are for the reader to open. */
bool is_layer_name(const char *name);
/* A file that has been opened, or NULL. */
const layer_file *find_layer(const char *identifier);
/* Opens a file that the layer `anchor` names. NULL if it is no layer, or after a warning. */
const layer_file *open_layer(const char *anchor, const char *name);

/* materialx.c: the materials of a MaterialX document as a text layer. Empty after a warning. */
helper_part translate_materialx(const char *path, helper_part document);

/* resolver.cpp: makes those calls OpenUSD's only way to files, and its messages our warnings. */
bool confine_openusd(const char *input_path);

/* stage.cpp */
void describe_stage(const char *identifier);

#ifdef __cplusplus
}
#endif
#endif
