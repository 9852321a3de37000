/* The device library's text, which is embedded in this one. */
#ifndef SCB_OPENCL_PROGRAMS_SOURCE_H
#define SCB_OPENCL_PROGRAMS_SOURCE_H

#include <sceneblob/status.h>

#include <stdbool.h>

/* An #include finds only the public files, sceneblob.cl and those in sceneblob/, so that the
 * library cannot capture the name of a user's own. Its other files appear in this folder. */
#define SCB_CL_PRIVATE_FOLDER "sceneblob/private/"

/* The name of an empty kernel that is added to a source which calls an inside test. */
#define SCB_CL_INSIDE_MARKER "scb_tests_inside"

/* How the name of the stamp kernel (records/directory.h) starts in this build of the library. */
extern const char scb_cl_stamp_prefix[];

/* The name of a public file, or NULL past the last. */
const char *scb_cl_public_file(uint32_t number);

/* scb_cl_expand_source, which also tells whether an #include of some other file remains. */
scb_status scb_cl_expand(const char *source, const char *source_name, char **out,
                         bool *includes_others, scb_error *err);

/* Every program that reads leaves has this kernel, so a load needs no compiler. */
#define SCB_CL_FILL_KERNEL "scb_fill_leaf_cache"

/* Blanks the kernels in an expansion of the library's own files, except the stamp, the fill kernel
 * and those in `kept`, which has spaces between names. It relies on the files' formatting. */
void scb_cl_drop_kernels(char *expanded, const char *kept);

/* NVIDIA's compiler ignores #line, and writes "<kernel>:LINE" for a line of the expanded source.
 * Gives a copy of `log` with the original names and lines there, or NULL if memory runs out. */
char *scb_cl_locate_messages(const char *log, const char *expanded);

#endif
