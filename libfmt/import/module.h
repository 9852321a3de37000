/* Libraries that take milliseconds to load are linked into modules (modules/), which are opened
 * only when a file needs one. A module cannot call libsceneblob-io or libsceneblob.
 *
 * Modules and helper programs lie in a folder named sceneblob-VERSION, so that a library never
 * meets those of another release. Any thread may make these calls. */
#ifndef SCB_IMPORT_MODULE_H
#define SCB_IMPORT_MODULE_H

#include <sceneblob/status.h>

#include <limits.h>

/* Marks what a module offers: one constant table of functions. */
#define MODULE_EXPORT __attribute__((visibility("default")))

/* Both fail with an SCB_ERR_UNSUPPORTED that names `package` as the thing to install. */

/* Gives the path of `file` in the modules' folder. */
scb_status module_find(const char *file, const char *package, char path[PATH_MAX], scb_error *err);
/* Gives the table `NAME_module` of the module `name`, which stays loaded. */
scb_status module_load(const char *name, const char *package, const void **out, scb_error *err);

#endif
