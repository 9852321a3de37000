#include "import/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Relative to the command: in the build tree, and installed. */
static const char *const module_folders[] = {"modules", "../lib/sceneblob"};

static int find_module(const char *name, char *path, size_t capacity)
{
    char command[PATH_MAX] = "";
    if (readlink("/proc/self/exe", command, sizeof command - 1) < 0)
        return 0;
    char *slash = strrchr(command, '/');
    if (!slash)
        return 0;
    *slash = '\0';
    for (size_t i = 0; i < sizeof module_folders / sizeof *module_folders; i++) {
        int length = snprintf(path, capacity, "%s/%s/%s.so", command, module_folders[i], name);
        if ((size_t)length < capacity && access(path, F_OK) == 0)
            return 1;
    }
    return 0;
}

const void *module_load(const char *name, const char *package, scb_error *err)
{
    char path[PATH_MAX];
    const char *reason = "this build lacks it; install the package and build again";
    if (find_module(name, path, sizeof path)) {
        char symbol[64];
        snprintf(symbol, sizeof symbol, "%s_module", name);
        void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
        const void *table = module ? dlsym(module, symbol) : NULL;
        if (table)
            return table;
        reason = dlerror();
    }
    if (err) {
        *err = (scb_error){.status = SCB_ERR_UNSUPPORTED, .offset = SCB_NO_OFFSET};
        snprintf(err->message, sizeof err->message, "needs %s (package %s): %s", name, package,
                 reason);
    }
    return NULL;
}
