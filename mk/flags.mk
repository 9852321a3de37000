# How sources become objects. CFLAGS, CXXFLAGS, CPPFLAGS and LDFLAGS are the caller's.

.DELETE_ON_ERROR:

VERSION = 1.1.0
ABI_VERSION = 1

CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
WARNINGS = -Wall -Wextra -Wconversion $(if $(WERROR),-Werror)

SCB_CPPFLAGS = -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -DSCB_VERSION='"$(VERSION)"' \
    -Ilibfmt/include -Ilibfmt -Ikernels -I$(BUILD)/embedded
# Contraction would make the bytes of a file depend on the processor.
SCB_CFLAGS = -std=c17 -pthread -ffp-contract=off -fno-math-errno -fPIC -fvisibility=hidden \
    $(WARNINGS)
SCB_CXXFLAGS = -std=c++17 -fPIC -fvisibility=hidden $(WARNINGS)

# V=1 shows whole commands, and make -s shows nothing.
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
show = $(if $(V),,@$(if $(SILENT),,printf '  %-5s %s\n' '$(1)' '$@';)) mkdir -p $(@D) &&

# Keeps the target's time unless its text changes.
write_if_changed = mkdir -p $(@D) && echo '$(1)' | cmp -s - $@ || echo '$(1)' > $@

objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

LINK = $(call show,LINK) $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ \
    $(filter %.o %.a,$^)
ARCHIVE = $(call show,AR) $(RM) $@ && $(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/obj/%.o: %.c | embedded
	$(call show,CC) $(CC) $(SCB_CPPFLAGS) $(CPPFLAGS) $(SCB_CFLAGS) $(CFLAGS) \
	    $(SCB_LAST_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.cpp
	$(call show,CXX) $(CXX) $(SCB_CPPFLAGS) $(CPPFLAGS) $(SCB_CXXFLAGS) $(CXXFLAGS) \
	    $(SCB_LAST_FLAGS) -MMD -MP -c $< -o $@

MAKEFLAGS += --no-builtin-rules --no-print-directory
