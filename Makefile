# `make help` lists the targets. Each file in mk/ does one job.

BUILD ?= build

.PHONY: all help clean
all: command library io-library samples

include mk/flags.mk
include mk/packages.mk
include mk/setup.mk
include mk/embed.mk
include mk/library.mk
include mk/io.mk
include mk/tools.mk
include mk/samples.mk
include mk/python.mk
include mk/test.mk
include mk/bench.mk
include mk/demo.mk
include mk/sanitize.mk
include mk/lint.mk
include mk/portability.mk
include mk/emulated.mk
include mk/intel.mk
include mk/install.mk

help: ## This list
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile mk/*.mk | \
	    awk -F '|' '{ printf "make %-14s %s\n", $$1, $$2 }'

clean: ## Remove the build folder (BUILD=dir chooses it, for every target)
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
