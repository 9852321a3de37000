# libsceneblob's own tests on other systems: aarch64 under qemu, and Windows under Wine.

.PHONY: test-aarch64 test-windows emulated-tests
test-aarch64: ## Run the library's tests for aarch64 under qemu
test-windows: ## Run the library's tests for Windows under Wine

# Debian has no MinGW build of these, and its arm64 builds would change the system's own packages.
SOURCE_PACKAGES = $(TEST_CACHE)/source-packages
$(SOURCE_PACKAGES)/zlib:
	@sh mk/source_packages.sh '$(SOURCE_PACKAGES)' cmocka libdeflate zlib

SPECIMENS = $(BUILD)/specimens
$(SPECIMENS): $(BUILD)/tests/programs/write_specimens
	@$(RM) -r $@ && mkdir $@ && $< $@

EMULATED_TESTS = base/test_parallel base/test_dict_and_text container/test_container \
    container/test_fields container/test_saved_files builder/test_builder \
    builder/test_builder_inputs builder/test_builder_appearance
emulated_goals = emulated-tests NATIVE_SPECIMENS=$(SPECIMENS)

test-aarch64: check-aarch64 $(SPECIMENS) | $(SOURCE_PACKAGES)/zlib
	+@$(AARCH64_MAKE) $(emulated_goals) EMULATOR=qemu-aarch64 \
	    EMULATED_TESTS='$(EMULATED_TESTS) base/test_output'

WINE = WINEPREFIX='$(TEST_CACHE)/wine' WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' wine
test-windows: check-windows $(SPECIMENS) | $(SOURCE_PACKAGES)/zlib
	@$(WINE) wineboot >/dev/null 2>&1
	+@$(WINDOWS_MAKE) $(emulated_goals) EMULATOR="$(WINE)" EXE=.exe EMULATED_LIBS=-Wl,--wrap=free

# The rest is for the make that cross-compiles.
ifdef EMULATOR

CMOCKA_FLAGS = $(addprefix -DHAVE_,INTTYPES_H MALLOC_H SIGNAL_H STRINGS_H SNPRINTF VSNPRINTF)
PACKAGE_SOURCES = $(wildcard $(addprefix $(SOURCE_PACKAGES)/,cmocka/src/cmocka.c \
    libdeflate/lib/*.c libdeflate/lib/*/*.c zlib/[!g]*.c))
PACKAGE_OBJECTS = $(PACKAGE_SOURCES:$(SOURCE_PACKAGES)/%.c=$(BUILD)/source-packages/%.o)
$(PACKAGE_OBJECTS): $(BUILD)/source-packages/%.o: $(SOURCE_PACKAGES)/%.c
	$(call show,CC) $(CC) -O1 -w $(CMOCKA_FLAGS) -I$(SOURCE_PACKAGES)/cmocka/include \
	    -I$(SOURCE_PACKAGES)/libdeflate -c $< -o $@

$(BUILD)/obj/tests/%.o: TEST_CPPFLAGS = -Itests -isystem $(SOURCE_PACKAGES)/cmocka/include \
    -DSCB_EMULATED -include support/windows_posix.h

# The linker takes from the archives only what is used, so none of these needs OpenCL.
EMULATED_SUPPORT = $(BUILD)/libemulated-support.a
$(EMULATED_SUPPORT): $(PACKAGE_OBJECTS) \
    $(call objects_of,$(addprefix tests/support/,building specimen tamper windows_posix))
	$(ARCHIVE)

emulated_program = $(BUILD)/emulated/$(1)$(EXE)
$(call emulated_program,%): $(BUILD)/obj/tests/%.o $(EMULATED_SUPPORT) $(STATIC_LIBRARY)
	$(LINK) -static $(STATIC_LIBRARY) $(EMULATED_SUPPORT) $(WRAP_REAL) $(EMULATED_LIBS) -lm

.SECONDARY:
emulated-tests: $(EMULATED_TESTS:%=emulate/%) same-specimens
emulate/%: $(call emulated_program,%)
	@$(EMULATOR) $<

# A scene's file has the same bytes wherever it is built.
.PHONY: same-specimens
same-specimens: $(call emulated_program,programs/write_specimens)
	@$(RM) -r $(SPECIMENS) && mkdir $(SPECIMENS) && $(EMULATOR) $< $(SPECIMENS)
	@diff -r $(NATIVE_SPECIMENS) $(SPECIMENS)

endif
