# The command.

TOOL_SOURCES := $(call sources_under,tools)
TOOL_OBJECTS = $(call objects_of,$(TOOL_SOURCES))
# The command without main(), and libsceneblob-io with nothing hidden: for tests and benchmarks.
TOOL_LIBRARY = $(BUILD)/libtools.a
COMMAND = $(BUILD)/sceneblob

.PHONY: command
command: $(COMMAND) $(MODULES) ## The command and its modules

$(TOOL_OBJECTS): SCB_CPPFLAGS += $(TOOL_CPPFLAGS)
$(TOOL_OBJECTS): $(BUILD)/packages

$(TOOL_LIBRARY): $(filter-out %/tools/main.o,$(TOOL_OBJECTS)) $(IO_OBJECTS) \
    $(BUILD)/folders/built.o
	$(ARCHIVE)

$(COMMAND): $(TOOL_OBJECTS) $(BUILD)/folders/command.o $(IO_STATIC_LIBRARY) $(STATIC_LIBRARY)
	$(LINK) $(TOOL_LIBS)
