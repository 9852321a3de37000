# The command, and the modules that it loads only when a file needs them (libfmt/import/module.h).

TOOL_SOURCES := $(filter-out libfmt/import/modules/%, \
    $(call sources_under,tools libfmt/import libfmt/export libfmt/render))
TOOL_OBJECTS = $(call objects_of,$(TOOL_SOURCES))
# Everything but main(), for tests, fuzzers and benchmarks.
TOOL_LIBRARY = $(BUILD)/libtools.a
COMMAND = $(BUILD)/sceneblob

# A module is a file or a folder that is named after its package.
sources_of_module = $(wildcard $(addprefix libfmt/import/modules/$(1),.c .cpp /*.c))
MODULE_NAMES = $(filter assimp draco meshoptimizer,$(FOUND))
MODULE_SOURCES = $(foreach name,$(MODULE_NAMES),$(call sources_of_module,$(name)))
MODULES = $(MODULE_NAMES:%=$(BUILD)/modules/%.so)

.PHONY: command
command: $(COMMAND) $(MODULES) ## The command and its modules

$(TOOL_OBJECTS) $(call objects_of,$(MODULE_SOURCES)): SCB_CPPFLAGS += $(TOOL_CPPFLAGS)
$(TOOL_OBJECTS): $(BUILD)/packages

$(TOOL_LIBRARY): $(filter-out %/tools/main.o,$(TOOL_OBJECTS))
	$(ARCHIVE)

$(COMMAND): $(TOOL_OBJECTS) $(STATIC_LIBRARY)
	$(LINK) $(TOOL_LIBS)

$(foreach name,$(MODULE_NAMES),$(eval \
    $(BUILD)/modules/$(name).so: $(call objects_of,$(call sources_of_module,$(name)))))

$(BUILD)/modules/draco.so: MODULE_LIBS = -lstdc++
$(MODULES): $(BUILD)/modules/%.so:
	$(LINK) -shared $(or $(call package_libs,$*),-l$*) $(MODULE_LIBS) -lm
