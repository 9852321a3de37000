# libsceneblob, static and shared.

sources_under = $(sort $(shell find $(1) -name '*.c'))

LIBRARY_SOURCES := $(call sources_under,$(addprefix libfmt/,base container bvh verify scene builder opencl))
LIBRARY_OBJECTS = $(call objects_of,$(LIBRARY_SOURCES))
LIBRARY_CPPFLAGS = -DSCB_BUILDING_LIBRARY

STATIC_LIBRARY = $(BUILD)/libsceneblob.a
SONAME = libsceneblob.so.$(ABI_VERSION)
SHARED_LIBRARY = $(BUILD)/libsceneblob.so.$(VERSION)

.PHONY: library
library: $(STATIC_LIBRARY) $(BUILD)/libsceneblob.so ## The static and shared libraries

$(LIBRARY_OBJECTS): SCB_CPPFLAGS += $(LIBRARY_CPPFLAGS)

$(STATIC_LIBRARY): $(LIBRARY_OBJECTS)
	$(ARCHIVE)

# The pool's idle threads outlive a dlclose.
$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) mk/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,--version-script=mk/exports.map -Wl,-z,nodelete \
	    $(LIBRARY_LIBS)

$(BUILD)/libsceneblob.so: $(SHARED_LIBRARY)
	@ln -sf $(<F) $(BUILD)/$(SONAME) && ln -sf $(SONAME) $@
