# The system's packages. WITHOUT="assimp draco" builds as if those were absent.

PKG_CONFIG ?= pkg-config

package_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null))
package_libs = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)
has_header = $(shell $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo yes)

# OpenUSD is no Debian package: USD_PREFIX names its installation. The build remembers the folder.
USD_PREFIX ?= $(shell cat $(BUILD)/usd-prefix 2>/dev/null)
USD_FOLDER := $(abspath $(USD_PREFIX))
# Its headers include Python's if it was built with Python.
USD_CPPFLAGS = $(addprefix -isystem ,$(USD_FOLDER)/include $(wildcard $(USD_FOLDER)/include/python3*))
USD_LIBS = -L$(USD_FOLDER)/lib -Wl,-rpath,$(USD_FOLDER)/lib $(addprefix -lusd_,usdSkel usdLux \
    usdShade usdGeom usd sdf pcp ar plug work vt gf tf arch) -ltbb \
    $(wildcard $(USD_FOLDER)/lib/libusd_python.so $(USD_FOLDER)/lib/libpython3.*.so) \
    $(or $(wildcard $(USD_FOLDER)/lib/libstdc++.so.6),-lstdc++)

IMAGE_MODULES = openexr tiff webp
# What pkg-config is asked for. libtiff 4.5 added errors for each file.
libjpeg_PACKAGE = 'libjpeg >= 2'
stb_PACKAGE = stb
assimp_PACKAGE = 'assimp >= 5.2'
draco_PACKAGE = 'draco >= 1.5'
openexr_PACKAGE = 'OpenEXR >= 3'
tiff_PACKAGE = 'libtiff-4 >= 4.5'
webp_PACKAGE = 'libwebp >= 1'

# Meshoptimizer and Embree install no pkg-config file.
FOUND := $(filter-out $(WITHOUT), \
    $(if $(call has_header,zip.h),3mf) $(if $(USD_PREFIX),usd) \
    $(foreach name,libjpeg stb assimp draco $(IMAGE_MODULES), \
        $(shell $(PKG_CONFIG) --exists $($(name)_PACKAGE) 2>/dev/null && echo $(name))) \
    $(if $(call has_header,meshoptimizer.h),meshoptimizer) \
    $(if $(call has_header,embree4/rtcore_config.h),embree4, \
        $(if $(call has_header,embree3/rtcore_config.h),embree3)))
if_found = $(if $(filter $(1),$(FOUND)),$(2))

# An optional part of xxHash. Some packages install its header without the code.
has_xxh_dispatch = $(shell echo 'int main(void) { return !XXH3_64bits_dispatch("", 0); }' | \
    $(CC) $(CPPFLAGS) $(LDFLAGS) -include xxh_x86dispatch.h -x c - -o /dev/null -lxxhash \
    >/dev/null 2>&1 && echo yes)

CORE_LIBS = -ldeflate -lz -lxxhash -lm
OPENCL_LIBS = -lOpenCL
LIBRARY_LIBS = $(CORE_LIBS) $(OPENCL_LIBS)

TOOL_PACKAGES = $(filter libjpeg stb,$(FOUND))
MODULE_PACKAGES = $(filter assimp draco,$(FOUND))
MODULE_PACKAGES += $(foreach name,$(filter $(IMAGE_MODULES),$(FOUND)),$($(name)_PACKAGE))
TOOL_CPPFLAGS := -Itools $(call package_cflags,libpng jansson $(TOOL_PACKAGES) $(MODULE_PACKAGES)) \
    $(call if_found,libjpeg,-DSCB_HAVE_JPEG) $(call if_found,stb,-DSCB_HAVE_STB)
IO_LIBS := $(strip -lpng -lutf8proc $(call package_libs,$(TOOL_PACKAGES)) -ldl)
TOOL_LIBS = $(IO_LIBS) -ljansson $(LIBRARY_LIBS)

EMBREE = $(filter embree%,$(FOUND))
TEST_CPPFLAGS = -Itests $(TOOL_CPPFLAGS) $(EMBREE:embree%=-DSCB_HAVE_EMBREE=%)
TEST_LIBS = -lcmocka $(EMBREE:%=-l%) $(TOOL_LIBS)

# Rewritten only when the findings change, so that installing a package rebuilds what uses it.
$(BUILD)/packages: FORCE
	@$(call write_if_changed,$(FOUND))

$(BUILD)/usd-prefix: FORCE
	@test -f '$(USD_FOLDER)/include/pxr/pxr.h' || \
	    { echo 'USD_PREFIX=$(USD_FOLDER) holds no include/pxr/pxr.h' >&2; exit 1; }
	@$(call write_if_changed,$(USD_FOLDER))

.PHONY: FORCE
FORCE:
