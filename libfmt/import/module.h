/* Libraries that take milliseconds to load are linked into modules (tools/modules/), which the
 * command opens only when a file needs one. A module cannot call the command or libsceneblob. */
#ifndef SCB_IMPORT_MODULE_H
#define SCB_IMPORT_MODULE_H

#include <sceneblob/status.h>

/* Marks what a module offers: one constant table of functions. */
#define MODULE_EXPORT __attribute__((visibility("default")))

/* Gives the table `NAME_module` of the module `name`, which stays loaded. Otherwise gives NULL
 * and an SCB_ERR_UNSUPPORTED that names `package` as the thing to install. Any thread may call. */
const void *module_load(const char *name, const char *package, scb_error *err);

#endif
