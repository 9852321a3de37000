# Formatting and static checks. FILES="a.c b.py" limits them to those files.

FILES ?= $(shell find $(wildcard kernels libfmt python setup.py tools samples tests mk) -type f)
FORMATTED_FILES = $(filter %.c %.h %.cpp %.cl,$(FILES))
TIDIED_FILES = $(filter-out libfmt/import/modules/%,$(filter %.c %.cpp,$(FILES))) \
    $(filter $(MODULE_SOURCES),$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))
TIDY_TARGETS = $(TIDIED_FILES:%=tidy/%)

.PHONY: lint lint-format lint-tidy lint-python format $(TIDY_TARGETS)
lint: lint-format lint-tidy lint-python ## clang-format, clang-tidy, flake8 and mypy, on FILES or all

format: ## Reformat FILES or all
	@clang-format -i $(FORMATTED_FILES)

lint-format:
	@$(if $(FORMATTED_FILES),clang-format --dry-run --Werror $(FORMATTED_FILES))

lint-tidy: $(TIDY_TARGETS)

tidy/libfmt/%: SCB_CPPFLAGS += $(LIBRARY_CPPFLAGS)
tidy/tools/% tidy/libfmt/import/% tidy/libfmt/export/% tidy/libfmt/render/%: SCB_CPPFLAGS += $(TOOL_CPPFLAGS)
tidy/tests/%: SCB_CPPFLAGS += $(TEST_CPPFLAGS)
# Without carets, clang-tidy does not count the warnings that it hides in system headers. The
# analyzer's budget for a function is a quarter of its default, and so is its time.
TIDY_FLAGS = -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=56000
$(TIDY_TARGETS): tidy/%: | embedded
	@clang-tidy --quiet $* -- $(TIDY_FLAGS) $(SCB_CPPFLAGS) $(CPPFLAGS) \
	    $(if $(filter %.cpp,$*),$(SCB_CXXFLAGS),$(SCB_CFLAGS))

lint-python:
	@$(if $(PYTHON_FILES),$(PYTHON) -m flake8 $(PYTHON_FILES))
	@$(if $(TYPED_FILES),$(PYTHON) -m mypy $(TYPED_FILES))
