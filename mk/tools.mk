# The command, and the modules that it loads only when a file needs them (tools/module.h).

TOOL_SOURCES = $(filter-out tools/modules/%,$(sort $(wildcard tools/*.c tools/*/*.c tools/*/*/*.c)))
TOOL_OBJECTS = $(call objects_of,$(TOOL_SOURCES))
# Everything but main(), for tests, fuzzers and benchmarks.
TOOL_LIBRARY = $(BUILD)/libtools.a
COMMAND = $(BUILD)/sceneblob

# A module is named after its package.
MODULE_SOURCES = $(wildcard $(foreach name,$(FOUND),tools/modules/$(name).c tools/modules/$(name).cpp))
MODULES = $(patsubst tools/%,$(BUILD)/%.so,$(basename $(MODULE_SOURCES)))

.PHONY: command
command: $(COMMAND) $(MODULES) ## The command and its modules

$(BUILD)/obj/tools/%.o: SCB_CPPFLAGS += $(TOOL_CPPFLAGS)
$(TOOL_OBJECTS): $(BUILD)/packages

$(TOOL_LIBRARY): $(filter-out %/tools/main.o,$(TOOL_OBJECTS))
	$(ARCHIVE)

$(COMMAND): $(TOOL_OBJECTS) $(STATIC_LIBRARY)
	$(LINK) $(TOOL_LIBS)

$(BUILD)/obj/tools/modules/%.o: SCB_CPPFLAGS += $(call package_cflags,$(basename $(@F)))
$(BUILD)/modules/draco.so: MODULE_LIBS = -lstdc++

$(BUILD)/modules/%.so: $(BUILD)/obj/tools/modules/%.o
	$(LINK) -shared $(or $(call package_libs,$*),-l$*) $(MODULE_LIBS)
