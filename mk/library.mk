# libsceneblob, static and shared.

sources_under = $(sort $(shell find $(1) -name '*.c' -o -name '*.cpp'))

LIBRARY_SOURCES := $(call sources_under,$(addprefix libfmt/,base container texels bvh verify scene builder opencl))
LIBRARY_OBJECTS = $(call objects_of,$(LIBRARY_SOURCES))
LIBRARY_CPPFLAGS = -DSCB_BUILDING_LIBRARY

STATIC_LIBRARY = $(BUILD)/libsceneblob.a
SONAME = libsceneblob.so.$(ABI_VERSION)
SHARED_LIBRARY = $(BUILD)/libsceneblob.so.$(VERSION)

.PHONY: library
library: $(STATIC_LIBRARY) $(BUILD)/libsceneblob.so ## The static and shared libraries

$(LIBRARY_OBJECTS): SCB_CPPFLAGS += $(LIBRARY_CPPFLAGS)
$(BUILD)/obj/libfmt/container/layout.o: SCB_CPPFLAGS += $(if $(has_xxh_dispatch),-DSCB_HAVE_XXH_DISPATCH)

$(STATIC_LIBRARY): $(LIBRARY_OBJECTS)
	$(ARCHIVE)

# $(call shared_flags,SONAME). The pool's idle threads outlive a dlclose, so the code must stay.
shared_flags = -shared -Wl,-soname,$(1) -Wl,--version-script=mk/exports.map -Wl,-z,nodelete
# $(call link_names,LIBRARY,FOLDER)
link_names = ln -sf $(1).so.$(VERSION) '$(2)/$(1).so.$(ABI_VERSION)' && \
    ln -sf $(1).so.$(ABI_VERSION) '$(2)/$(1).so'

$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) mk/exports.map
	$(LINK) $(call shared_flags,$(SONAME)) $(LIBRARY_LIBS)

$(BUILD)/libsceneblob.so: $(SHARED_LIBRARY)
	@$(call link_names,libsceneblob,$(BUILD))
