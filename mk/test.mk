# The tests: a cmocka program for each tests/AREA/test_*.c, then pytest.

TEST_SOURCES = $(sort $(wildcard tests/*/test_*.c))
TEST_PROGRAMS = $(TEST_SOURCES:%.c=$(BUILD)/%)
# Programs that the tests in Python run.
HELPER_SOURCES = $(wildcard tests/programs/*.c)
HELPER_PROGRAMS = $(HELPER_SOURCES:%.c=$(BUILD)/%)
SUPPORT_SOURCES = $(wildcard tests/support/*.c)
SUPPORT_LIBRARY = $(BUILD)/libsupport.a

C_TESTS = $(notdir $(basename $(TEST_SOURCES)))
PYTHON_TESTS = $(notdir $(wildcard tests/*/test_*.py))

# With no cache to remember its verdict, every process would test the device again.
TEST_ENVIRONMENT = SCB_BUILD='$(abspath $(BUILD))' SCB_SHARED='$(abspath ../shared)' CC='$(CC)' \
    SCENEBLOB_CACHE=off SCENEBLOB_DEVICE_TEST=off
PYTEST = $(TEST_ENVIRONMENT) $(PYTHON) -m pytest $(PYTEST_FLAGS)

.PHONY: test test-c test-python test-programs $(C_TESTS) $(PYTHON_TESTS)
test: test-python test-c ## All tests. One file: make test_NAME, or make test_NAME.py
test-c: $(C_TESTS) ## The cmocka tests
test-programs: $(TEST_PROGRAMS) $(HELPER_PROGRAMS)

test-python: all $(HELPER_PROGRAMS) ## The pytest tests (PYTEST_FLAGS="-k word" selects)
	@$(PYTEST) tests

$(foreach program,$(TEST_PROGRAMS),$(eval $(notdir $(program)): $(program)))
test_import: | $(MODULES)
$(C_TESTS):
	@$(TEST_ENVIRONMENT) $<

test-python test_oclgrind.py: $(BUILD)/tests/opencl/test_camera
$(PYTHON_TESTS): all $(HELPER_PROGRAMS)
	@$(PYTEST) tests/*/$@

$(BUILD)/obj/tests/%.o: SCB_CPPFLAGS += $(TEST_CPPFLAGS)
$(call objects_of,$(TEST_SOURCES) $(HELPER_SOURCES) $(SUPPORT_SOURCES)): $(BUILD)/packages

$(SUPPORT_LIBRARY): $(call objects_of,$(SUPPORT_SOURCES))
	$(ARCHIVE)

# Wraps each function whose __real_ name the test's own object uses.
WRAP_REAL = $(shell nm -u $< | sed -n 's/.* __real_/-Wl,--wrap=/p')
$(TEST_PROGRAMS) $(HELPER_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(SUPPORT_LIBRARY) \
    $(TOOL_LIBRARY) $(STATIC_LIBRARY)
	$(LINK) $(WRAP_REAL) $(TEST_LIBS)
