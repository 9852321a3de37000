/* Typed tables on the device: where each lies, and the copies of the writable ones. */
#ifndef SCB_OPENCL_MEMORY_USER_TABLES_H
#define SCB_OPENCL_MEMORY_USER_TABLES_H

#include "opencl/core/loaded.h"

/* Release gpu->user_tables with free(). */
scb_status scb_cl_reserve_user_tables(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                      scb_error *err);
scb_status scb_cl_fill_user_tables(scb_cl_scene *gpu, scb_error *err);

scb_status scb_cl_check_writable(const scb_cl_scene *gpu, uint64_t table, scb_error *err);

#endif
