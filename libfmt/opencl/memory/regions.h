/* The buffers behind the image and the work region (see records/directory.h).
 *
 * Bound kernels hold these buffers, so their sizes are fixed at load: each part reserves its room,
 * then the regions are created, then each part fills its room. */
#ifndef SCB_OPENCL_MEMORY_REGIONS_H
#define SCB_OPENCL_MEMORY_REGIONS_H

#include "opencl/memory/buffers.h"

/* Gives the offset in the work region, a multiple of 128, of uninitialised room. */
uint64_t scb_cl_reserve(scb_cl_scene *gpu, uint64_t size_bytes);

/* Decides on paging, and makes the buffers. An error if the scene cannot fit. Clears
 * gpu->in_place if the driver will not use the scene's memory. */
scb_status scb_cl_create_regions(scb_cl_scene *gpu, scb_error *err);
void scb_cl_release_regions(scb_cl_scene *gpu);

/* Copies the image into its buffers, and verifies what opening put off. */
scb_status scb_cl_upload(scb_cl_scene *gpu, const scb_cl_load_options *options, scb_error *err);

/* The upload's pinned memory, a few percent of a large scene. It lasts as long as the regions,
 * since unpinning it would put off the first ray by a tenth of the load. */
scb_cl_pinned *scb_cl_upload_ring(scb_cl_scene *gpu);

/* The device address of an offset in the work region. Known once the buffers exist. */
uint64_t scb_cl_work_address(const scb_cl_scene *gpu, uint64_t offset);

/* These take device addresses, span pages, and block on the scene's queue. Kernels may be reading
 * the image, so after the upload it may be written only by an edit. */
scb_status scb_cl_write(scb_cl_scene *gpu, uint64_t address, const void *bytes, uint64_t size_bytes,
                        scb_error *err);
scb_status scb_cl_read(scb_cl_scene *gpu, uint64_t address, void *bytes, uint64_t size_bytes,
                       scb_error *err);

/* scb_cl_write, but `bytes` are in use until *done, and a size of 0 is not allowed. */
scb_status scb_cl_start_write(scb_cl_scene *gpu, uint64_t address, const void *bytes,
                              uint64_t size_bytes, cl_event *done, scb_error *err);

/* Sends gpu->directory to the device, and blocks. */
scb_status scb_cl_write_directory(scb_cl_scene *gpu, scb_error *err);

/* The kernel parameters that SCB_SCENE_ARGS stands for. */
uint32_t scb_cl_scene_argument_count(const scb_cl_scene *gpu);
scb_status scb_cl_set_scene_arguments(const scb_cl_scene *gpu, cl_kernel kernel,
                                      uint32_t first_index, scb_error *err);

#endif
