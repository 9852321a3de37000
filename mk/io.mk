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

# A module is a file or a folder that is named after its package. assimp's is a program.
sources_of_module = $(wildcard $(addprefix libfmt/import/modules/$(1),.c .cpp /*.c))
MODULE_SOURCES = $(foreach name,assimp draco meshoptimizer,$(call if_found,$(name), \
    $(call sources_of_module,$(name))))
MODULE_FOLDER = sceneblob-$(VERSION)
SHARED_MODULES = $(patsubst %,$(BUILD)/$(MODULE_FOLDER)/%.so,$(filter draco meshoptimizer,$(FOUND)))
ASSIMP_HELPER = $(BUILD)/$(MODULE_FOLDER)/assimp-helper
MODULES = $(SHARED_MODULES) $(call if_found,assimp,$(ASSIMP_HELPER))

.PHONY: io-library
io-library: $(IO_STATIC_LIBRARY) $(BUILD)/libsceneblob-io.so $(MODULES) ## libsceneblob-io and its modules
io-library: $(BUILD)/folders/installed.o

$(IO_OBJECTS) $(call objects_of,$(MODULE_SOURCES)): SCB_CPPFLAGS += $(TOOL_CPPFLAGS)
$(IO_OBJECTS): $(BUILD)/packages
# The library needs no C++ runtime.
$(IO_OBJECTS): SCB_CXXFLAGS += -fno-exceptions -fno-rtti -DNDEBUG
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

$(BUILD)/$(MODULE_FOLDER)/draco.so: MODULE_LIBS = -lstdc++
$(SHARED_MODULES): $(BUILD)/$(MODULE_FOLDER)/%.so:
	$(LINK) -shared $(or $(call package_libs,$*),-l$*) $(MODULE_LIBS) -lm

$(ASSIMP_HELPER): $(call objects_of,$(call sources_of_module,assimp)) $(IO_INTERNAL_LIBRARY) \
    $(STATIC_LIBRARY)
	$(LINK) $(call package_libs,assimp) $(IO_LIBS) $(LIBRARY_LIBS)
