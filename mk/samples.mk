# The samples, which see only the public headers.

SAMPLE_SOURCES = $(wildcard samples/*.c)
SAMPLES = $(SAMPLE_SOURCES:%.c=$(BUILD)/%)

.PHONY: samples
samples: $(SAMPLES) ## The programs in samples/

$(SAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o $(IO_STATIC_LIBRARY) $(STATIC_LIBRARY)
	$(LINK) $(IO_LIBS) $(LIBRARY_LIBS)
