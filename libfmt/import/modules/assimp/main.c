/* assimp-helper FILE [ALLOWED_FOLDER]...: writes the transcript of a scene (assimp/records.h),
 * within limits on time and memory. Files are found and opened as by any other reader. */
#include "import/import.h"
#include "import/modules/assimp/describe.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* What assimp may spend: a base, and more for each byte of the files that it opens. */
enum {
    BASE_SECONDS = 5,
    BYTES_PER_SECOND = 100000,
    BASE_MEMORY_BYTES = 1 << 30,
    MEMORY_PER_BYTE = 1000
};

static FILE *transcript;
static scb_error err;
static import_context context = {.err = &err};
static import_file input;
static char *input_name; /* What assimp calls the input: without its folder and ".gz". */
static SCB_ARRAY(import_file) other_files;
static uint64_t own_memory_bytes;

static _Noreturn void finish(assimp_outcome outcome)
{
    _exit(pwrite(ASSIMP_TRANSCRIPT_DESCRIPTOR, &outcome, sizeof outcome, 0) < 0);
}

void *allocate(size_t count, size_t item_bytes)
{
    void *block = scb_allocate(count, item_bytes);
    if (!block)
        finish(ASSIMP_OUT_OF_MEMORY);
    return block;
}

void emit(const assimp_record *record)
{
    static const char zeros[ASSIMP_PART_ALIGNMENT];
    fwrite(record, sizeof *record, 1, transcript);
    for (int i = 0; i < ASSIMP_PART_COUNT; i++) {
        const assimp_part *part = &record->parts[i];
        if (part->size_bytes > 0)
            fwrite(part->data, 1, part->size_bytes, transcript);
        fwrite(zeros, 1, assimp_padding(part->size_bytes), transcript);
    }
}

void emit_text(assimp_record_kind kind, const char *text)
{
    emit(&(assimp_record){.kind = kind, .parts = {{text, strlen(text)}}});
}

static void set_limit(unsigned resource, uint64_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return;
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    setrlimit(resource, &limit);
}

static void raise_limits_for(const import_file *file)
{
    static uint64_t input_bytes;
    input_bytes += file->size;
    set_limit(RLIMIT_CPU, BASE_SECONDS + input_bytes / BYTES_PER_SECOND);
    set_limit(RLIMIT_AS, own_memory_bytes + BASE_MEMORY_BYTES + MEMORY_PER_BYTE * input_bytes);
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
static const import_file *open_other(const char *name)
{
    import_file file;
    if (import_open_named(&context, &input, name, IMPORT_PARSED, &file) != SCB_OK)
        return NULL;
    for (size_t i = 0; i < other_files.count; i++)
        if (strcmp(other_files.items[i].path, file.path) == 0) {
            import_close(&file);
            return &other_files.items[i];
        }
    if (!SCB_PUSH(&other_files, file))
        finish(ASSIMP_OUT_OF_MEMORY);
    emit_text(ASSIMP_DEPENDENCY, file.path);
    raise_limits_for(&file);
    return &other_files.items[other_files.count - 1];
}

bool open_bytes(const char *name, assimp_part *out)
{
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    const import_file *file = strcmp(name, input_name) == 0 ? &input : open_other(name);
    if (file && !is_gltf(file)) {
        *out = (assimp_part){file->data, file->size};
        return true;
    }
    if (file)
        import_fail(&context, file, "JSON and glTF are read only from a .gltf or .glb input");
    emit_text(ASSIMP_MISSING, err.message);
    return false;
}

static void on_missing_file(void *user, const char *path)
{
    (void)user;
    emit_text(ASSIMP_ABSENT_DEPENDENCY, path);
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

static void on_time_limit(int number)
{
    (void)number;
    finish(ASSIMP_OUT_OF_TIME);
}

static void prepare_signals(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    set_limit(RLIMIT_CORE, 0);
    sigaction(SIGXCPU, &(struct sigaction){.sa_handler = on_time_limit}, NULL);
    /* The mask is inherited from the thread that started the helper. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int main(int argc, char **argv)
{
    transcript = argc >= 2 ? fdopen(ASSIMP_TRANSCRIPT_DESCRIPTOR, "w") : NULL;
    if (!transcript) {
        fputs("This program is only for libsceneblob-io to start.\n", stderr);
        return 2;
    }
    fwrite(&(assimp_outcome){ASSIMP_RUNNING}, sizeof(assimp_outcome), 1, transcript);
    fflush(transcript);
    prepare_signals();
    context.options = (import_options){.allowed_folders = (const char *const *)argv + 2,
                                       .allowed_folder_count = (uint32_t)argc - 2,
                                       .file_missing = on_missing_file};
    const char *name = basename(argv[1]);
    input_name = strndup(name, strlen(name) - (scb_ends_with(name, ".gz") ? 3 : 0));
    if (!input_name)
        finish(ASSIMP_OUT_OF_MEMORY);
    if (import_open(&context, argv[1], &input) == SCB_OK) {
        own_memory_bytes = address_space_bytes();
        raise_limits_for(&input);
        describe_scene(input_name);
    } else {
        emit_text(ASSIMP_FAILURE, err.message);
    }
    finish(fflush(transcript) == 0 && !ferror(transcript) ? ASSIMP_FINISHED : ASSIMP_OUT_OF_MEMORY);
}
