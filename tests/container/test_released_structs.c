/* Programs that were built against a release, or that declare its structs in another language, pass
 * structs of these sizes. The library must neither read nor write beyond them. */
#include "support/testing.h"

#include <sceneblob/motion.h>
#include <sceneblob/queries.h>
#include <sceneblob/sceneblob.h>

static void structs_of_1_0_keep_their_size(void **state)
{
    (void)state;
    assert_int_equal(sizeof(scb_mapped_file), 16);
    assert_int_equal(sizeof(scb_field), 56);
    assert_int_equal(sizeof(scb_table_input), 72);
    assert_int_equal(sizeof(scb_table_view), 56);
    assert_int_equal(sizeof(scb_cl_hit_lists), 16);
    assert_int_equal(sizeof(scb_cl_closest), 48);
    assert_int_equal(sizeof(scb_file_header), 64);
    assert_int_equal(sizeof(scb_section), 40);
    assert_int_equal(sizeof(scb_cl_device), 424);
    assert_int_equal(sizeof(scb_cl_load_options), 48);
    assert_int_equal(sizeof(scb_cl_info), 56);
    assert_int_equal(sizeof(scb_cl_build_options), 24);
    assert_int_equal(sizeof(scb_cl_batch), 64);
    assert_int_equal(sizeof(scb_cl_host_rays), 48);
    assert_int_equal(sizeof(scb_build_options), 64);
    assert_int_equal(sizeof(scb_array), 16);
    assert_int_equal(sizeof(scb_mesh_input), 160);
    assert_int_equal(sizeof(scb_instance_input), 128);
    assert_int_equal(sizeof(scb_image_input), 32);
    assert_int_equal(sizeof(scb_error), 1024);
    assert_int_equal(sizeof(scb_cl_moves), 56);
    assert_int_equal(sizeof(scb_cl_host_moves), 48);
    assert_int_equal(sizeof(scb_open_options), 16);
    assert_int_equal(sizeof(scb_save_options), 8);
    assert_int_equal(sizeof(scb_placement_info), 120);
    assert_int_equal(sizeof(scb_hit_info), 216);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(structs_of_1_0_keep_their_size)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
