# OpenCL sources as C data.
#   One file:            static const char source[] = {
#                        #include "libfmt/render/path.cl.inc"
#                        };
#   The device library:  "kernel_files.inc" has a row {name, text} for each file of kernels/.

KERNEL_FILES = $(sort $(wildcard kernels/*.cl kernels/*/*.cl kernels/*/*.h))
# Stamped into records/directory.h, so that the loader refuses a binary built from other kernels.
KERNEL_HASH = $(shell echo $(VERSION) | cat - $(KERNEL_FILES) | sha256sum | cut -c1-16)
PROGRAM_KERNELS = $(wildcard $(addsuffix /*.cl,libfmt/render tests/*)) \
    libfmt/render/frame.h

.PHONY: embedded
embedded: $(BUILD)/embedded/kernel_files.inc $(PROGRAM_KERNELS:%=$(BUILD)/embedded/%.inc)

# The folders are prerequisites so that removing a file counts as a change.
$(BUILD)/embedded/kernel_files.inc: $(KERNEL_FILES) $(sort $(dir $(KERNEL_FILES))) mk/embed.sh \
    mk/flags.mk
	$(call show,EMBED) sh mk/embed.sh table $(KERNEL_HASH) kernels $(KERNEL_FILES) > $@

$(BUILD)/embedded/%.inc: % mk/embed.sh
	$(call show,EMBED) sh mk/embed.sh text $< > $@
