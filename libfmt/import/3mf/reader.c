/* Reads 3MF packages. Their objects, components and materials are a small part of what USD can say,
 * so their helper (modules/3mf) describes them as prims. */
#include "import/usd/usd.h"

scb_status import_3mf(import_context *context, const import_file *file)
{
    static const helper_program program = {"3mf-helper", "the 3MF reader", "libzip-dev", "3MF",
                                           NULL};
    return usd_read_with(context, file, &program);
}
