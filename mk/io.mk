# libsceneblob-io, static and shared, and its modules (libfmt/import/module.h).

OBJCOPY ?= objcopy
NM ?= nm

IO_SOURCES := $(filter-out libfmt/import/modules/%, \
    $(call sources_under,$(wildcard $(addprefix libfmt/,io import export render))))
IO_OBJECTS = $(call objects_of,$(IO_SOURCES))
BASE_OBJECTS = $(filter $(BUILD)/obj/libfmt/base/%,$(LIBRARY_OBJECTS))

IO_STATIC_LIBRARY = $(BUILD)/libsceneblob-io.a
IO_SONAME = libsceneblob-io.so.$(ABI_VERSION)
IO_SHARED_LIBRARY = $(BUILD)/libsceneblob-io.so.$(VERSION)

# A module is a file or a folder that is named after its package.
sources_of_module = $(wildcard $(addprefix libfmt/import/modules/$(1),.c .cpp /*.c))
MODULE_NAMES = $(filter assimp draco meshoptimizer,$(FOUND))
MODULE_SOURCES = $(foreach name,$(MODULE_NAMES),$(call sources_of_module,$(name)))
MODULES = $(MODULE_NAMES:%=$(BUILD)/modules/%.so)

.PHONY: io-library
io-library: $(IO_STATIC_LIBRARY) $(BUILD)/libsceneblob-io.so $(MODULES) ## libsceneblob-io and its modules

$(IO_OBJECTS) $(call objects_of,$(MODULE_SOURCES)): SCB_CPPFLAGS += $(TOOL_CPPFLAGS)
$(IO_OBJECTS): $(BUILD)/packages
# objcopy cannot hide a name in an object that still awaits link-time optimisation.
$(IO_OBJECTS) $(BASE_OBJECTS): SCB_LAST_FLAGS = -fno-lto

# One object with a private copy of base/, in which only the library's own public calls are global.
$(BUILD)/obj/sceneblob-io.o: $(IO_OBJECTS) $(BASE_OBJECTS)
	$(call show,LINK) $(LD) -r --force-group-allocation -o $@ $^ && $(OBJCOPY) --localize-hidden \
	    $$($(NM) -g --defined-only $(BASE_OBJECTS) | sed -n 's/.* T /-L /p') $@

$(IO_STATIC_LIBRARY): $(BUILD)/obj/sceneblob-io.o
	$(ARCHIVE)

$(IO_SHARED_LIBRARY): $(BUILD)/obj/sceneblob-io.o $(BUILD)/libsceneblob.so mk/exports.map
	$(LINK) $(call shared_flags,$(IO_SONAME)) -Wl,-rpath,'$$ORIGIN' $(SHARED_LIBRARY) $(TOOL_LIBS)

$(BUILD)/libsceneblob-io.so: $(IO_SHARED_LIBRARY)
	@$(call link_names,libsceneblob-io,$(BUILD))

$(foreach name,$(MODULE_NAMES),$(eval \
    $(BUILD)/modules/$(name).so: $(call objects_of,$(call sources_of_module,$(name)))))

$(BUILD)/modules/draco.so: MODULE_LIBS = -lstdc++
$(MODULES): $(BUILD)/modules/%.so:
	$(LINK) -shared $(or $(call package_libs,$*),-l$*) $(MODULE_LIBS) -lm
