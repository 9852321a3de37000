#include "scene/image.h"
