#include "container/user_schema.h"
