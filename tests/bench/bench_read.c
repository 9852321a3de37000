/* Times one of our readers, up to and including the hand-over to the builder: bench_read FILE */
#include "bench/measure.h"
#include "import/import.h"

#include <inttypes.h>

int main(int argc, char **argv)
{
    require(argc == 2, "usage: bench_read FILE");
    scb_error error;
    import_context context = {.options = {.thread_count = (uint32_t)omp_get_max_threads()},
                              .err = &error};
    double start = omp_get_wtime();
    MUST(scb_builder_create(NULL, &context.builder, &err));
    require(import_read(&context, argv[1]) == SCB_OK, error.message);
    printf("{\"seconds\": %g, \"triangles\": %" PRIu64 "}\n", omp_get_wtime() - start,
           (uint64_t)scb_builder_count(context.builder, SCB_TABLE_TRIANGLES));
    scb_builder_destroy(context.builder);
    import_context_free(&context);
    return 0;
}
