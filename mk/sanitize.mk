# Builds under AddressSanitizer and UBSan. They also carry libFuzzer's coverage counters, so the
# sanitized tests and the fuzzers share their objects.

SANITIZE_BUILD = $(BUILD)/sanitize
# -fsanitize=function would need the C++ runtime.
SANITIZE_CFLAGS = -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link \
    -fno-sanitize=function -fno-sanitize-recover=all -fno-sanitize-coverage=stack-depth -Wno-pass-failed
SANITIZE_MAKE = LSAN_OPTIONS='suppressions=$(abspath tests/support/driver_leaks.supp):print_suppressions=0' \
    $(MAKE) BUILD=$(SANITIZE_BUILD) CC=clang CXX=clang++ CFLAGS='$(SANITIZE_CFLAGS)'

FUZZ_SOURCES = $(wildcard tests/fuzz/fuzz_*.c)
FUZZ_HELPER_SOURCES = $(filter-out $(FUZZ_SOURCES),$(wildcard tests/fuzz/*.c))
FUZZERS = $(FUZZ_SOURCES:%.c=$(BUILD)/%)

.PHONY: sanitize fuzzers fuzz-programs
sanitize: ## Make GOALS (default test-c) under ASan and UBSan, in build/sanitize
	+@$(SANITIZE_MAKE) $(or $(GOALS),test-c)

fuzzers: ## Build a libFuzzer program for each tests/fuzz/fuzz_*.c, in build/sanitize/tests/fuzz
	+@$(SANITIZE_MAKE) fuzz-programs

fuzz_readers_LIBS = -Wl,--wrap=import_open_named
fuzz_helpers_LIBS = $(fuzz_readers_LIBS) -lzip -lexpat
$(BUILD)/tests/fuzz/fuzz_helpers: $(call objects_of,$(call sources_of_module,3mf) \
    $(addprefix libfmt/import/modules/,helper/output.c usd/materialx.c))

fuzz-programs: $(FUZZERS)

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects_of,$(FUZZ_HELPER_SOURCES)) \
    $(SUPPORT_LIBRARY) $(TOOL_LIBRARY) $(STATIC_LIBRARY)
	$(LINK) $(filter %.a,$^) -fsanitize=fuzzer $($(@F)_LIBS) $(TEST_LIBS)

# Short seeded runs, for: make sanitize GOALS=fuzz-quick
.PHONY: fuzz-quick fuzz-quick-container fuzz-quick-readers
fuzz-quick: fuzz-quick-container fuzz-quick-readers
# For a long run: make sanitize GOALS=fuzz-quick-container CONTAINER_FUZZ=-max_total_time=900
CONTAINER_FUZZ = -seed=1 -runs=10000 -verbosity=0
CONTAINER_CORPUS = $(BUILD)/fuzz/container/corpus
fuzz-quick-container: $(BUILD)/tests/fuzz/fuzz_container $(BUILD)/tests/programs/write_specimens
	@mkdir -p $(CONTAINER_CORPUS) && $(word 2,$^) $(CONTAINER_CORPUS)
	@$< $(CONTAINER_CORPUS) -artifact_prefix=$(dir $(CONTAINER_CORPUS)) -max_len=24000 \
	    -timeout=60 -print_final_stats=1 $(CONTAINER_FUZZ)
fuzz-quick-readers: $(BUILD)/tests/fuzz/fuzz_readers $(BUILD)/tests/fuzz/fuzz_images
	@$(PYTHON) tests/fuzz/readers.py $(BUILD) -seed=1 -runs=4000 -verbosity=0

.PHONY: fuzz-quick-helpers
fuzz-quick: fuzz-quick-helpers
fuzz-quick-helpers: $(BUILD)/tests/fuzz/fuzz_helpers
	@$(PYTHON) tests/fuzz/helpers.py $(BUILD) -seed=1 -runs=4000 -verbosity=0

.PHONY: fuzz-quick-npy
fuzz-quick: fuzz-quick-npy
fuzz-quick-npy: $(BUILD)/tests/fuzz/fuzz_npy
	@mkdir -p $(BUILD)/fuzz/npy
	@$< $(BUILD)/fuzz/npy tests/fuzz/seeds/npy -artifact_prefix=$(BUILD)/fuzz/ -seed=1 -runs=20000 \
	    -verbosity=0
