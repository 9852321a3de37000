/* sceneblob devices: the OpenCL devices, and which is the default. */
#include "cli.h"
#include "device.h"

#include <jansson.h>

enum { MAX_DEVICES = 128 };

static const char *kind_of(const scb_cl_device *device)
{
    return device->type & CL_DEVICE_TYPE_GPU   ? "gpu"
           : device->type & CL_DEVICE_TYPE_CPU ? "cpu"
                                               : "other";
}

/* `why` is left empty for a device that passes. */
static const char *test_result(const scb_cl_device *device, scb_error *why)
{
    *why = (scb_error){0};
    scb_status status = scb_cl_check_device(device->id, why);
    return status == SCB_OK ? "passed" : status == SCB_ERR_UNSUPPORTED ? "failed" : "not run";
}

static void print_device(const scb_cl_device *device, uint32_t number, bool is_default)
{
    const double gib = 1 << 30;
    printf("%u  %s  ", number, kind_of(device));
    cli_put_text(stdout, device->name);
    printf("%s\n   ", is_default ? "  (default)" : "");
    cli_put_text(stdout, device->platform);
    putchar(' ');
    cli_put_text(stdout, device->driver);
    printf("\n   %u compute units, %.1f GiB of %s memory, buffers of up to %.1f GiB\n",
           device->compute_units, (double)device->memory_bytes / gib,
           device->shares_host_memory ? "shared" : "its own",
           (double)device->max_buffer_bytes / gib);
    fflush(stdout); /* A first test takes seconds. */
    scb_error why;
    const char *result = test_result(device, &why);
    printf("   known-answer test %s%s", result, *why.message ? ": " : "");
    cli_put_text(stdout, why.message);
    putchar('\n');
}

static int print_json(const scb_cl_device *devices, uint32_t count, cl_device_id default_id)
{
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < count; i++) {
        const scb_cl_device *device = &devices[i];
        scb_error why;
        const char *result = test_result(device, &why);
        json_t *entry =
            json_pack("{si ss ss ss ss si sI sI sb sb ss ss}", "number", (int)i, "name",
                      device->name, "type", kind_of(device), "platform", device->platform, "driver",
                      device->driver, "compute_units", (int)device->compute_units, "memory_bytes",
                      (json_int_t)device->memory_bytes, "max_buffer_bytes",
                      (json_int_t)device->max_buffer_bytes, "shares_host_memory",
                      (int)device->shares_host_memory, "default", device->id == default_id, "test",
                      result, "test_message", why.message);
        if (json_array_append_new(list, entry) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    return cli_print_json(list);
}

int command_devices(int argc, char **argv)
{
    bool json = false;
    const cli_option options[] = {{"json", NULL, "Print the list as JSON", .flag = &json}, {0}};
    const cli_syntax syntax = {
        "[--json]",
        "Lists the OpenCL devices by the numbers that --device takes, and tests that each\n"
        "gives right answers. The default is $SCENEBLOB_DEVICE (cpu, gpu or a number),\n"
        "else the best GPU, else a CPU device, passing over any that fails the test.",
        options, 0, 0};
    int status = CLI_SUCCESS;
    if (!cli_parse(&syntax, &argc, argv, &status))
        return status;
    scb_cl_device devices[MAX_DEVICES], chosen = {0};
    uint32_t count;
    scb_error err;
    if (scb_cl_list_devices(devices, MAX_DEVICES, &count, &err) != SCB_OK)
        return cli_report(NULL, &err);
    count = count < MAX_DEVICES ? count : MAX_DEVICES;
    if (device_choose(NULL, &chosen, &err) != SCB_OK)
        cli_warning("no default device: %s", err.message);
    if (json)
        return print_json(devices, count, chosen.id);
    for (uint32_t i = 0; i < count; i++)
        print_device(&devices[i], i, devices[i].id == chosen.id);
    return CLI_SUCCESS;
}
