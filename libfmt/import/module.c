#include "import/module.h"

#include "base/error.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MODULE_FOLDER "sceneblob-" SCB_VERSION

/* Where the libraries lie: absolute, or relative to the file that holds this code. Code that is
 * linked statically has no other way to know, so each link brings its own (mk/io.mk). */
extern const char scb_library_folder[];

/* The folder of the shared library or the program that holds this code. */
static bool find_own_folder(char folder[PATH_MAX])
{
    Dl_info symbol;
    struct link_map *object = NULL;
    /* Unlike the library's name, its origin is absolute, so it survives a chdir. */
    if (dladdr1(MODULE_FOLDER, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0])
        return dlinfo(object, RTLD_DI_ORIGIN, folder) == 0;
    if (!realpath("/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

static bool look_in(const char *start, const char *folder, const char *file, char path[PATH_MAX])
{
    int length = snprintf(path, PATH_MAX, "%s/%s/" MODULE_FOLDER "/%s", start, folder, file);
    return length < PATH_MAX && access(path, F_OK) == 0;
}

scb_status module_find(const char *file, const char *package, char path[PATH_MAX], scb_error *err)
{
    char own[PATH_MAX];
    bool has_own = find_own_folder(own);
    if (has_own && look_in(own, ".", file, path))
        return SCB_OK;
    if (scb_library_folder[0] == '/' ? look_in("", scb_library_folder + 1, file, path)
                                     : has_own && look_in(own, scb_library_folder, file, path))
        return SCB_OK;
    return scb_fail(err, SCB_ERR_UNSUPPORTED,
                    "needs " MODULE_FOLDER "/%s, which this build lacks; install the package %s "
                    "and build again",
                    file, package);
}

scb_status module_load(const char *name, const char *package, const void **out, scb_error *err)
{
    char file[64], symbol[64], path[PATH_MAX];
    snprintf(file, sizeof file, "%s.so", name);
    snprintf(symbol, sizeof symbol, "%s_module", name);
    SCB_TRY(module_find(file, package, path, err));
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    *out = module ? dlsym(module, symbol) : NULL;
    if (!*out)
        return scb_fail(err, SCB_ERR_UNSUPPORTED, "needs %s (package %s): %s", name, package,
                        dlerror());
    return SCB_OK;
}
