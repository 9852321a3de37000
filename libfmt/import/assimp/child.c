#include "import/assimp/child.h"

#include "import/mesh.h"
#include "import/module.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* What assimp may spend: a base, and more for each byte of the files that it opens. */
enum {
    BASE_SECONDS = 5,
    BYTES_FOR_A_SECOND = 100000,
    BASE_MEMORY_BYTES = 1 << 30,
    MEMORY_FOR_A_BYTE = 1000
};

enum { PART_ALIGNMENT = 8, EXIT_NO_MEMORY = 2 };

typedef struct child {
    assimp_host host;
    import_context *context;
    const import_file *file;
    char *name; /* What assimp calls the input: without its folder and ".gz". */
    FILE *transcript;
    uint64_t own_memory_bytes;
    uint64_t input_bytes;
    SCB_ARRAY(import_file) others;
} child;

/* At least one byte, so that a zero follows every part. */
static size_t padding_after(size_t size_bytes)
{
    return PART_ALIGNMENT - size_bytes % PART_ALIGNMENT;
}

static void emit(assimp_host *host, const assimp_record *record)
{
    static const char zeros[PART_ALIGNMENT];
    FILE *stream = ((child *)host)->transcript;
    fwrite(record, sizeof *record, 1, stream);
    for (int i = 0; i < ASSIMP_PART_COUNT; i++) {
        const assimp_part *part = &record->parts[i];
        if (part->size_bytes > 0)
            fwrite(part->data, 1, part->size_bytes, stream);
        fwrite(zeros, 1, padding_after(part->size_bytes), stream);
    }
}

static void emit_text(child *self, assimp_record_kind kind, const char *text)
{
    emit(&self->host, &(assimp_record){.kind = kind, .parts = {{text, strlen(text)}}});
}

bool assimp_next_record(assimp_transcript *transcript, assimp_record *out)
{
    if (transcript->size_bytes - transcript->position < sizeof *out)
        return false;
    memcpy(out, transcript->data + transcript->position, sizeof *out);
    transcript->position += sizeof *out;
    for (int i = 0; i < ASSIMP_PART_COUNT; i++) {
        size_t left = transcript->size_bytes - transcript->position;
        size_t size_bytes = out->parts[i].size_bytes;
        if (size_bytes > left || padding_after(size_bytes) > left - size_bytes ||
            transcript->data[transcript->position + size_bytes] != '\0')
            return false;
        out->parts[i].data = transcript->data + transcript->position;
        transcript->position += size_bytes + padding_after(size_bytes);
    }
    return true;
}

static void *allocate(assimp_host *host, size_t count, size_t item_size)
{
    (void)host;
    void *block = scb_allocate(count, item_size);
    if (!block)
        _exit(EXIT_NO_MEMORY);
    return block;
}

static void set_limit(unsigned resource, uint64_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return;
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    setrlimit(resource, &limit);
}

static void allow_for(child *self, size_t size_bytes)
{
    self->input_bytes += size_bytes;
    set_limit(RLIMIT_CPU, BASE_SECONDS + self->input_bytes / BYTES_FOR_A_SECOND);
    set_limit(RLIMIT_AS,
              self->own_memory_bytes + BASE_MEMORY_BYTES + MEMORY_FOR_A_BYTE * self->input_bytes);
}

/* assimp's glTF reader would copy any file that a scene names as a buffer. */
static bool is_gltf(const import_file *file)
{
    size_t i = 0;
    while (i < file->size && (isspace((unsigned char)file->data[i]) || file->data[i] & 0x80))
        i++;
    return (i < file->size && file->data[i] == '{') ||
           (file->size >= 4 && memcmp(file->data, "glTF", 4) == 0);
}

/* assimp opens a file again for each importer that looks at it. */
static const import_file *open_other(child *self, const char *name)
{
    import_file file;
    if (import_open_named(self->context, self->file, name, IMPORT_PARSED, &file) != SCB_OK) {
        emit_text(self, ASSIMP_MISSING, self->context->err->message);
        return NULL;
    }
    for (size_t i = 0; i < self->others.count; i++)
        if (strcmp(self->others.items[i].path, file.path) == 0) {
            import_close(&file);
            return &self->others.items[i];
        }
    if (!SCB_PUSH(&self->others, file))
        _exit(EXIT_NO_MEMORY);
    emit_text(self, ASSIMP_DEPENDENCY, file.path);
    allow_for(self, file.size);
    return &self->others.items[self->others.count - 1];
}

static bool open_for_assimp(assimp_host *host, const char *name, assimp_part *out)
{
    child *self = (child *)host;
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    const import_file *file = strcmp(name, self->name) == 0 ? self->file : open_other(self, name);
    if (!file)
        return false;
    if (is_gltf(file)) {
        import_fail(self->context, file, "JSON and glTF are read only from a .gltf or .glb input");
        emit_text(self, ASSIMP_MISSING, self->context->err->message);
        return false;
    }
    *out = (assimp_part){file->data, file->size};
    return true;
}

static uint64_t address_space_bytes(void)
{
    char text[32] = "";
    FILE *statistics = fopen("/proc/self/statm", "r");
    if (statistics) {
        if (!fgets(text, sizeof text, statistics))
            text[0] = '\0';
        fclose(statistics);
    }
    return strtoull(text, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static _Noreturn void run_child(import_context *context, const import_file *file,
                                const assimp_functions *assimp, int descriptor)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    set_limit(RLIMIT_CORE, 0);
    signal(SIGXCPU, SIG_DFL);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);

    const char *slash = strrchr(file->path, '/');
    const char *name = slash ? slash + 1 : file->path;
    child self = {
        .host = {open_for_assimp, emit, allocate, polygon_triangulate, srgb_to_linear,
                 .max_corner_count = POLYGON_MAX_CORNERS},
        .context = context,
        .file = file,
        .name = strndup(name, strlen(name) - (scb_ends_with(name, ".gz") ? 3 : 0)),
        .transcript = fdopen(descriptor, "w"),
        .own_memory_bytes = address_space_bytes(),
    };
    if (!self.name || !self.transcript)
        _exit(EXIT_NO_MEMORY);
    scb_default_material(&self.host.default_material);
    scb_default_texture(SCB_NONE, &self.host.default_texture);
    allow_for(&self, file->size);
    assimp->read(&self.host, self.name);
    _exit(fflush(self.transcript) != 0 || ferror(self.transcript) ? EXIT_NO_MEMORY : 0);
}

static scb_status fail_to_run(import_context *context, const import_file *file)
{
    return import_fail_as(context, SCB_ERR_IO, file, "cannot run assimp: %s", strerror(errno));
}

static scb_status wait_for(import_context *context, const import_file *file, pid_t process)
{
    int outcome = 0;
    while (waitpid(process, &outcome, 0) < 0)
        if (errno != EINTR)
            return fail_to_run(context, file);
    if (WIFEXITED(outcome) && WEXITSTATUS(outcome) == 0)
        return SCB_OK;
    if (WIFEXITED(outcome) && WEXITSTATUS(outcome) == EXIT_NO_MEMORY)
        return import_fail_as(context, SCB_ERR_MEMORY, file, "assimp ran out of memory");
    if (WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGXCPU)
        return import_fail_as(context, SCB_ERR_LIMIT, file,
                              "assimp passed the time limit for a file of this size; the file is "
                              "probably damaged");
    return import_fail(context, file,
                       "assimp cannot read this file: it is damaged, or a variant of the format "
                       "that assimp mishandles; export it again, as glTF if possible");
}

static scb_status record_child(import_context *context, const import_file *file,
                               const assimp_functions *assimp, int descriptor,
                               assimp_transcript *out)
{
    /* A caller that ignores this signal would leave no child to wait for. */
    signal(SIGCHLD, SIG_DFL);
    pid_t process = fork();
    if (process < 0)
        return fail_to_run(context, file);
    if (process == 0)
        run_child(context, file, assimp, descriptor);
    SCB_TRY(wait_for(context, file, process));
    size_t size_bytes = (size_t)lseek(descriptor, 0, SEEK_END);
    void *data = mmap(NULL, size_bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return fail_to_run(context, file);
    *out = (assimp_transcript){data, size_bytes, 0};
    return SCB_OK;
}

scb_status assimp_run(import_context *context, const import_file *file, assimp_transcript *out)
{
    const assimp_functions *assimp = module_load("assimp", "libassimp-dev", context->err);
    if (!assimp)
        return import_fail_as(context, SCB_ERR_UNSUPPORTED, file,
                              "this is not glTF, OBJ, PLY, STL or pbrt, and any other format %s",
                              context->err->message);
    int descriptor = memfd_create("assimp", MFD_CLOEXEC);
    if (descriptor < 0)
        return fail_to_run(context, file);
    scb_status status = record_child(context, file, assimp, descriptor, out);
    close(descriptor);
    return status;
}

void assimp_transcript_free(assimp_transcript *transcript)
{
    if (transcript->data)
        munmap(transcript->data, transcript->size_bytes);
}
