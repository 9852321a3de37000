#include <sceneblob/status.h>

const char *scb_version(void)
{
    return SCB_VERSION;
}
