BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wconversion
# Contraction would make the bytes of a file depend on the processor.
SCB_CFLAGS = -std=c17 -D_GNU_SOURCE -fopenmp -ffp-contract=off -fno-math-errno -fPIC \
    -fvisibility=hidden -DCL_TARGET_OPENCL_VERSION=120 -Ilibfmt/include -Ikernels $(WARNINGS)

LIB_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard libfmt/*/*.c))

all: $(BUILD)/libsceneblob.a

$(BUILD)/libsceneblob.a: $(LIB_OBJECTS)
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/libfmt/%.o: SCB_CFLAGS += -Ilibfmt -DSCB_BUILDING_LIBRARY
$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SCB_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

-include $(LIB_OBJECTS:.o=.d)
