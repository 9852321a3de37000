/* The structural checks of user tables, which the container calls on opening a file. */
#ifndef SCB_CONTAINER_USER_CHECK_H
#define SCB_CONTAINER_USER_CHECK_H

#include "container/image.h"

/* Called once all other tables that are not bulk have passed. It may read those, and the row
 * counts of bulk ones. scb_table_address gives the offsets for errors. */
scb_status scb_check_user_tables(const scb_scene *scene, scb_error *err);

/* Called later, on any thread, for each chunk of SCB_TABLE_USER_DATA: `bytes` (aligned to 64)
 * are that table's from `first_byte`, a multiple of 1 MiB. It may read no other user data. */
scb_status scb_check_user_data(const scb_scene *scene, uint64_t first_byte, const void *bytes,
                               size_t size_bytes, scb_error *err);

#endif
