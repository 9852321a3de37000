#include "import/helper/transcript.h"

#include "base/file.h"
#include "import/context.h"
#include "import/module.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* To free(). The settings come first, where they hide the caller's. */
static const char **environment_with(const char *const *settings)
{
    SCB_ARRAY(const char *) all = {0};
    bool is_whole = true;
    for (const char *const *each = settings; each && *each; each++)
        is_whole &= SCB_PUSH(&all, *each);
    for (char **each = environ; each && *each; each++)
        is_whole &= SCB_PUSH(&all, *each);
    if (is_whole && SCB_PUSH(&all, NULL))
        return all.items;
    free((void *)all.items);
    return NULL;
}

/* The helper gets none of the caller's descriptors. Returns an error number, or 0. */
static int spawn_helper(char *const arguments[], char *const environment[], int transcript,
                        pid_t *out)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&actions, transcript, HELPER_DESCRIPTOR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !error; stream++)
        error = posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&actions, HELPER_DESCRIPTOR + 1);
    if (!error)
        error = posix_spawn(out, arguments[0], &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static scb_status check_outcome(import_context *context, const import_file *file,
                                const helper_program *program, int transcript)
{
    const char *library = program->library;
    helper_outcome outcome = HELPER_RUNNING;
    if (pread(transcript, &outcome, sizeof outcome, 0) != sizeof outcome)
        return import_fail_as(context, SCB_ERR_UNSUPPORTED, file,
                              "%s's helper does not start; is the library installed (package %s)?",
                              library, program->package);
    if (outcome == HELPER_FINISHED)
        return SCB_OK;
    if (outcome == HELPER_OUT_OF_MEMORY)
        return import_fail_as(context, SCB_ERR_MEMORY, file, "%s ran out of memory", library);
    if (outcome == HELPER_OUT_OF_TIME)
        return import_fail_as(context, SCB_ERR_LIMIT, file,
                              "%s passed the time limit for a file of this size; the file is "
                              "probably damaged",
                              library);
    return import_fail(context, file,
                       "%s cannot read this file: it is damaged, or a variant of the format "
                       "that %s mishandles; export it again, as glTF if possible",
                       library, library);
}

static scb_status run_helper(import_context *context, const import_file *file,
                             const helper_program *program, char *helper, int transcript,
                             helper_transcript *out)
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
    const char **environment = environment_with(program->settings);
    int error =
        environment ? spawn_helper(arguments, (char **)environment, transcript, &process) : ENOMEM;
    free((void *)environment);
    free((void *)arguments);
    SCB_TRY(scb_os_status(error, "run a helper program", context->err));
    /* If the caller ignores SIGCHLD or reaps its children, this fails, but only once the helper
     * has ended. That is why the outcome is in the transcript rather than the exit status. */
    while (waitpid(process, NULL, 0) < 0 && errno == EINTR)
        continue;
    SCB_TRY(check_outcome(context, file, program, transcript));
    size_t size_bytes = (size_t)lseek(transcript, 0, SEEK_END);
    void *data = mmap(NULL, size_bytes, PROT_READ, MAP_PRIVATE, transcript, 0);
    if (data == MAP_FAILED)
        return scb_fail_memory(context->err);
    *out = (helper_transcript){context, file, "", data, size_bytes, sizeof(helper_outcome)};
    return SCB_OK;
}

scb_status helper_run(import_context *context, const import_file *file,
                      const helper_program *program, helper_transcript *out)
{
    char helper[PATH_MAX];
    if (module_find(program->file, program->package, helper, context->err) != SCB_OK)
        return import_fail_as(context, SCB_ERR_UNSUPPORTED, file, "%s %s", program->subject,
                              context->err->message);
    int transcript = memfd_create(program->file, MFD_CLOEXEC);
    if (transcript < 0)
        return scb_os_status(errno, "run a helper program", context->err);
    scb_status status = run_helper(context, file, program, helper, transcript, out);
    close(transcript);
    return status;
}

static bool read_record(helper_transcript *transcript, helper_record *out)
{
    helper_head head;
    if (transcript->size_bytes - transcript->position < sizeof head)
        return false;
    memcpy(&head, transcript->data + transcript->position, sizeof head);
    transcript->position += sizeof head;
    *out = (helper_record){.kind = head.kind, .number = head.number};
    for (int i = 0; i < HELPER_PART_COUNT; i++) {
        size_t left = transcript->size_bytes - transcript->position;
        size_t size_bytes = head.part_bytes[i];
        out->parts[i].data = "";
        if (size_bytes == 0)
            continue;
        if (size_bytes > left || helper_padding(size_bytes) > left - size_bytes ||
            transcript->data[transcript->position + size_bytes] != '\0')
            return false;
        out->parts[i] = (helper_part){transcript->data + transcript->position, size_bytes};
        transcript->position += size_bytes + helper_padding(size_bytes);
    }
    return true;
}

bool helper_next_record(helper_transcript *transcript, helper_record *out)
{
    import_context *context = transcript->context;
    while (read_record(transcript, out)) {
        const char *text = out->parts[0].data;
        switch (out->kind) {
        case HELPER_WARNING:
            if (strcmp(transcript->warning, text) != 0)
                import_warn(context, NULL, "%s", text);
            transcript->warning = text;
            break;
        case HELPER_DEPENDENCY:
            context_note_file(context, text);
            break;
        case HELPER_ABSENT_DEPENDENCY:
            context_note_missing_file(context, text);
            break;
        case HELPER_OMISSION:
            import_leave_out(context, text, out->number);
            break;
        default:
            return true;
        }
    }
    return false;
}

scb_status helper_fail(const helper_transcript *transcript, const helper_program *program,
                       const char *reason)
{
    if (strstr(reason, "bad_alloc"))
        return import_fail_as(transcript->context, SCB_ERR_LIMIT, transcript->file,
                              "%s passed the memory limit for a file of this size",
                              program->library);
    reason += strspn(reason, " \r\n");
    return import_fail(transcript->context, transcript->file, "%s cannot read it: %.*s",
                       program->library, (int)strcspn(reason, "\r\n"),
                       reason[0] ? reason : "it holds no scene");
}

void helper_transcript_free(helper_transcript *transcript)
{
    if (transcript->data)
        munmap(transcript->data, transcript->size_bytes);
}
