/* Times a reader alone: from opening a file until the builder holds its own copy, with no BVH.
 *   bench_reader FILE [THREADS [REPEATS]]
 * Prints the best wall and CPU times as JSON, with counts to check them by. */
#include "base/os.h"
#include "import/import.h"

#include <stdio.h>
#include <time.h>

typedef struct timing {
    double seconds;
    double cpu_seconds;
    uint32_t triangle_count;
    uint32_t vertex_count;
} timing;

static scb_status read_once(const char *path, uint32_t thread_count, timing *best, scb_error *err)
{
    import_context context = {.options.thread_count = thread_count, .err = err};
    SCB_TRY(scb_builder_create(&(scb_build_options){.thread_count = thread_count}, &context.builder,
                               err));
    double start = scb_os_seconds();
    clock_t cpu_start = clock();
    scb_status status = import_read(&context, path);
    best->seconds = fmin(best->seconds, scb_os_seconds() - start);
    best->cpu_seconds = fmin(best->cpu_seconds, (double)(clock() - cpu_start) / CLOCKS_PER_SEC);
    best->triangle_count = scb_builder_count(context.builder, SCB_TABLE_TRIANGLES);
    best->vertex_count = scb_builder_count(context.builder, SCB_TABLE_POSITIONS);
    scb_builder_destroy(context.builder);
    import_context_free(&context);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: bench_reader FILE [THREADS [REPEATS]]\n", stderr);
        return 2;
    }
    long thread_count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    long repeats = argc > 3 ? strtol(argv[3], NULL, 10) : 5;
    if (thread_count < 1)
        thread_count = scb_os_thread_count(0);
    timing best = {.seconds = INFINITY, .cpu_seconds = INFINITY};
    scb_error err;
    do {
        if (read_once(argv[1], (uint32_t)thread_count, &best, &err) != SCB_OK) {
            fprintf(stderr, "%s\n", err.message);
            return 1;
        }
    } while (--repeats > 0);
    printf("{\"seconds\": %.4f, \"cpu_seconds\": %.4f, \"triangles\": %u, \"vertices\": %u}\n",
           best.seconds, best.cpu_seconds, best.triangle_count, best.vertex_count);
    return 0;
}
