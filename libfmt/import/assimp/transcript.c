#include "import/assimp/transcript.h"

#include "base/file.h"
#include "import/module.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The helper gets none of the caller's descriptors. Returns an error number, or 0. */
static int spawn_helper(char *const arguments[], int transcript, pid_t *out)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&actions, transcript, ASSIMP_TRANSCRIPT_DESCRIPTOR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !error; stream++)
        error = posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    if (!error)
        error =
            posix_spawn_file_actions_addclosefrom_np(&actions, ASSIMP_TRANSCRIPT_DESCRIPTOR + 1);
    if (!error)
        error = posix_spawn(out, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static scb_status check_outcome(import_context *context, const import_file *file, int transcript)
{
    assimp_outcome outcome = ASSIMP_RUNNING;
    if (pread(transcript, &outcome, sizeof outcome, 0) != sizeof outcome)
        return import_fail_as(context, SCB_ERR_UNSUPPORTED, file,
                              "assimp's helper does not start; is assimp's library installed "
                              "(package libassimp-dev)?");
    if (outcome == ASSIMP_FINISHED)
        return SCB_OK;
    if (outcome == ASSIMP_OUT_OF_MEMORY)
        return import_fail_as(context, SCB_ERR_MEMORY, file, "assimp ran out of memory");
    if (outcome == ASSIMP_OUT_OF_TIME)
        return import_fail_as(context, SCB_ERR_LIMIT, file,
                              "assimp passed the time limit for a file of this size; the file is "
                              "probably damaged");
    return import_fail(context, file,
                       "assimp cannot read this file: it is damaged, or a variant of the format "
                       "that assimp mishandles; export it again, as glTF if possible");
}

static scb_status run_helper(import_context *context, const import_file *file, char *helper,
                             int transcript, assimp_transcript *out)
{
    pid_t process = 0;
    uint32_t folder_count = context->options.allowed_folder_count;
    char **arguments = (char **)calloc((size_t)folder_count + 3, sizeof *arguments);
    if (!arguments)
        return scb_fail_memory(context->err);
    arguments[0] = helper;
    arguments[1] = file->path;
    for (uint32_t i = 0; i < folder_count; i++)
        arguments[2 + i] = (char *)context->options.allowed_folders[i];
    int error = spawn_helper(arguments, transcript, &process);
    free((void *)arguments);
    SCB_TRY(scb_os_status(error, "run assimp", context->err));
    /* If the caller ignores SIGCHLD or reaps its children, this fails, but only once the helper
     * has ended. That is why the outcome is in the transcript rather than the exit status. */
    while (waitpid(process, NULL, 0) < 0 && errno == EINTR)
        continue;
    SCB_TRY(check_outcome(context, file, transcript));
    size_t size_bytes = (size_t)lseek(transcript, 0, SEEK_END);
    void *data = mmap(NULL, size_bytes, PROT_READ, MAP_PRIVATE, transcript, 0);
    if (data == MAP_FAILED)
        return scb_fail_memory(context->err);
    *out = (assimp_transcript){data, size_bytes, sizeof(assimp_outcome)};
    return SCB_OK;
}

scb_status assimp_run(import_context *context, const import_file *file, assimp_transcript *out)
{
    char helper[PATH_MAX];
    if (module_find("assimp-helper", "libassimp-dev", helper, context->err) != SCB_OK)
        return import_fail_as(context, SCB_ERR_UNSUPPORTED, file,
                              "this is not glTF, OBJ, PLY, STL or pbrt, and any other format %s",
                              context->err->message);
    int transcript = memfd_create("assimp", MFD_CLOEXEC);
    if (transcript < 0)
        return scb_os_status(errno, "run assimp", context->err);
    scb_status status = run_helper(context, file, helper, transcript, out);
    close(transcript);
    return status;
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
        if (size_bytes > left || assimp_padding(size_bytes) > left - size_bytes ||
            transcript->data[transcript->position + size_bytes] != '\0')
            return false;
        out->parts[i].data = transcript->data + transcript->position;
        transcript->position += size_bytes + assimp_padding(size_bytes);
    }
    return true;
}

void assimp_transcript_free(assimp_transcript *transcript)
{
    if (transcript->data)
        munmap(transcript->data, transcript->size_bytes);
}
