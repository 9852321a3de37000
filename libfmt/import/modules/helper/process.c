#include "import/modules/helper/process.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* What a library may spend: a base, and more for each byte of the files that it opens. */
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
static SCB_ARRAY(import_file *) other_files;
static uint64_t own_memory_bytes;

void helper_exit(helper_outcome outcome)
{
    _exit(pwrite(HELPER_DESCRIPTOR, &outcome, sizeof outcome, 0) < 0);
}

FILE *helper_stream(void)
{
    return transcript;
}

static void set_limit(unsigned resource, uint64_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return;
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    setrlimit(resource, &limit);
}

void helper_raise_limits(uint64_t size_bytes)
{
    static uint64_t input_bytes;
    input_bytes += size_bytes;
    uint64_t memory_bytes = BASE_MEMORY_BYTES + MEMORY_PER_BYTE * input_bytes;
    set_limit(RLIMIT_CPU, BASE_SECONDS + input_bytes / BYTES_PER_SECOND);
    set_limit(RLIMIT_AS, own_memory_bytes + memory_bytes);
    set_limit(RLIMIT_FSIZE, memory_bytes); /* The transcript is memory too. */
}

const import_file *helper_open(const import_file *parent, const char *name)
{
    import_file *file = helper_allocate(1, sizeof *file);
    if (import_open_named(&context, parent, name, IMPORT_PARSED, file) != SCB_OK) {
        helper_emit_text(HELPER_WARNING, err.message);
        free(file);
        return NULL;
    }
    for (size_t i = 0; i < other_files.count; i++)
        if (strcmp(other_files.items[i]->path, file->path) == 0) {
            import_close(file);
            free(file);
            return other_files.items[i];
        }
    if (!SCB_PUSH(&other_files, file))
        helper_exit(HELPER_OUT_OF_MEMORY);
    helper_emit_text(HELPER_DEPENDENCY, file->path);
    helper_raise_limits(file->size);
    return file;
}

static void on_missing_file(void *user, const char *path)
{
    (void)user;
    helper_emit_text(HELPER_ABSENT_DEPENDENCY, path);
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

static void on_limit(int number)
{
    helper_exit(number == SIGXCPU ? HELPER_OUT_OF_TIME : HELPER_OUT_OF_MEMORY);
}

static void prepare_signals(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    set_limit(RLIMIT_CORE, 0);
    sigaction(SIGXCPU, &(struct sigaction){.sa_handler = on_limit}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = on_limit}, NULL);
    /* The mask is inherited from the thread that started the helper. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int main(int argc, char **argv)
{
    transcript = argc >= 2 ? fdopen(HELPER_DESCRIPTOR, "w") : NULL;
    if (!transcript) {
        fputs("This program is only for libsceneblob-io to start.\n", stderr);
        return 2;
    }
    fwrite(&(helper_outcome){HELPER_RUNNING}, sizeof(helper_outcome), 1, transcript);
    fflush(transcript);
    prepare_signals();
    context.options = (import_options){.allowed_folders = (const char *const *)argv + 2,
                                       .allowed_folder_count = (uint32_t)argc - 2,
                                       .file_missing = on_missing_file};
    context.input_path = argv[1];
    if (import_open(&context, argv[1], &input) == SCB_OK) {
        own_memory_bytes = address_space_bytes();
        helper_raise_limits(input.size);
        helper_describe(&input);
    } else {
        helper_emit_text(HELPER_FAILURE, err.message);
    }
    helper_finish();
}
