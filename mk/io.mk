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

# The same objects with nothing hidden, for the helper and the tests.
IO_INTERNAL_LIBRARY = $(BUILD)/libio-internal.a

# A module is a file or a folder that is named after its package or format. Those that parse a
# whole scene are helper programs.
sources_of_module = $(wildcard $(addprefix libfmt/import/modules/$(1),.c .cpp /*.c /*.cpp))
HELPERS = $(filter 3mf assimp usd,$(FOUND))
LOADED_MODULES = $(filter draco meshoptimizer $(IMAGE_MODULES),$(FOUND))
MODULE_SOURCES = $(foreach name,helper $(HELPERS) $(LOADED_MODULES), \
    $(call sources_of_module,$(name)))
MODULE_FOLDER = sceneblob-$(VERSION)
SHARED_MODULES = $(patsubst %,$(BUILD)/$(MODULE_FOLDER)/%.so,$(LOADED_MODULES))
HELPER_MODULES = $(HELPERS:%=$(BUILD)/$(MODULE_FOLDER)/%-helper)
MODULES = $(SHARED_MODULES) $(HELPER_MODULES)

.PHONY: io-library
io-library: $(IO_STATIC_LIBRARY) $(BUILD)/libsceneblob-io.so $(MODULES) ## libsceneblob-io and its modules
io-library: $(BUILD)/folders/installed.o

$(IO_OBJECTS) $(call objects_of,$(MODULE_SOURCES)): SCB_CPPFLAGS += $(TOOL_CPPFLAGS)
$(IO_OBJECTS): $(BUILD)/packages
# The library needs no C++ runtime.
$(IO_OBJECTS) $(call objects_of,$(call sources_of_module,3mf)): \
    SCB_CXXFLAGS += -fno-exceptions -fno-rtti -DNDEBUG
# objcopy cannot hide a name in an object that still awaits link-time optimisation.
$(IO_OBJECTS) $(BASE_OBJECTS): SCB_LAST_FLAGS = -fno-lto

# One object with a private copy of base/, in which only the library's own public calls are global.
$(BUILD)/obj/sceneblob-io.o: $(IO_OBJECTS) $(BASE_OBJECTS)
	$(call show,LINK) $(LD) -r --force-group-allocation -o $@ $^ && $(OBJCOPY) --localize-hidden \
	    $$($(NM) -g --defined-only $(BASE_OBJECTS) | sed -n 's/.* T /-L /p') $@

# Each link says where the libraries lie, and so the modules: see libfmt/import/module.c.
shared_FOLDER = .
built_FOLDER = $(abspath $(BUILD))
installed_FOLDER = $(LIBDIR)
command_FOLDER = $(shell realpath -ms --relative-to='$(BINDIR)' '$(LIBDIR)')

FOLDER_OBJECTS = $(patsubst %,$(BUILD)/folders/%.o,shared built installed command)
$(FOLDER_OBJECTS:.o=.c): $(BUILD)/folders/%.c: FORCE
	@$(call write_if_changed,const char scb_library_folder[] = "$($*_FOLDER)";)
$(FOLDER_OBJECTS): %.o: %.c
	$(call show,CC) $(CC) -fPIC -fvisibility=hidden $(CFLAGS) -fno-lto -c $< -o $@

$(IO_INTERNAL_LIBRARY): $(IO_OBJECTS) $(BUILD)/folders/built.o
	$(ARCHIVE)

$(IO_STATIC_LIBRARY): $(BUILD)/obj/sceneblob-io.o $(BUILD)/folders/built.o
	$(ARCHIVE)

$(IO_SHARED_LIBRARY): $(BUILD)/obj/sceneblob-io.o $(BUILD)/folders/shared.o \
    $(BUILD)/libsceneblob.so mk/exports.map
	$(LINK) $(call shared_flags,$(IO_SONAME)) -Wl,-rpath,'$$ORIGIN' $(SHARED_LIBRARY) \
	    $(IO_LIBS) $(LIBRARY_LIBS)

$(BUILD)/libsceneblob-io.so: $(IO_SHARED_LIBRARY)
	@$(call link_names,libsceneblob-io,$(BUILD))

$(foreach module,$(SHARED_MODULES),$(eval \
    $(module): $(call objects_of,$(call sources_of_module,$(basename $(notdir $(module)))))))

$(BUILD)/$(MODULE_FOLDER)/draco.so $(BUILD)/$(MODULE_FOLDER)/openexr.so: MODULE_LIBS = -lstdc++
$(SHARED_MODULES): $(BUILD)/$(MODULE_FOLDER)/%.so:
	$(LINK) -shared $(or $(call package_libs,$(or $($*_PACKAGE),$*)),-l$*) $(MODULE_LIBS) -lm

USD_SHIM = $(filter %.cpp,$(call sources_of_module,usd))
$(call objects_of,$(USD_SHIM)) $(USD_SHIM:%=tidy/%): SCB_CPPFLAGS += $(USD_CPPFLAGS) -Wno-deprecated
# The work is done in OpenUSD's libraries, and its headers are slow to compile.
$(call objects_of,$(USD_SHIM)): SCB_LAST_FLAGS = -O1 -g0
$(call objects_of,$(USD_SHIM)): $(BUILD)/usd-prefix

assimp_HELPER_LIBS = $(call package_libs,assimp)
3mf_HELPER_LIBS = -lzip
usd_HELPER_LIBS = $(USD_LIBS)
$(foreach name,$(HELPERS),$(eval $(BUILD)/$(MODULE_FOLDER)/$(name)-helper: \
    $(call objects_of,$(call sources_of_module,$(name)) $(call sources_of_module,helper)) \
    $(IO_INTERNAL_LIBRARY) $(STATIC_LIBRARY)))
$(HELPER_MODULES): $(BUILD)/$(MODULE_FOLDER)/%-helper:
	$(LINK) $($*_HELPER_LIBS) -lexpat $(IO_LIBS) $(LIBRARY_LIBS)
