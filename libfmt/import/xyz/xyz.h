/* The stages of the XYZ reader. */
#ifndef SCB_IMPORT_XYZ_XYZ_H
#define SCB_IMPORT_XYZ_XYZ_H

#include "import/round.h"
#include "import/text/scan.h"

enum { XYZ_MAX_COLUMNS = 64 };

/* The file's numbers. The first three columns are the position. */
typedef struct xyz_rows {
    double *numbers;
    uint32_t row_count;
    uint32_t column_count;
    bool needs_double;
    bool has_names; /* The header has one for each column. */
    text_span names[XYZ_MAX_COLUMNS];
} xyz_rows;

scb_status xyz_parse(workspace *space, const import_file *file, xyz_rows *out);

#endif
