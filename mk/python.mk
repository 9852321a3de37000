# The Python package. $(BUILD)/python holds it as links, ready for PYTHONPATH; setup.py copies that.

# The distribution's Python is the one that sees the distribution's numpy and pyopencl.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

PYTHON_PACKAGE = $(BUILD)/python/sceneblob
# What the package carries in its lib/.
CARRIED = libsceneblob-io.so $(SONAME) $(notdir $(COMMAND)) $(if $(MODULES),$(MODULE_FOLDER))

.PHONY: python
python: $(PYTHON_PACKAGE)/_c.py command io-library ## The Python package, in the build folder's python/
	@find $(PYTHON_PACKAGE) -xtype l -delete
	@mkdir -p $(PYTHON_PACKAGE)/lib
	@for file in $(wildcard $(addprefix python/sceneblob/,*.py *.pyi py.typed)); do \
	    [ $$file -ef $(PYTHON_PACKAGE)/$${file##*/} ] || ln -sfr $$file $(PYTHON_PACKAGE); done
	@for name in $(CARRIED); do \
	    [ -e $(PYTHON_PACKAGE)/lib/$$name ] || ln -s ../../../$$name $(PYTHON_PACKAGE)/lib; done

# Open3D, the peer of the package's tests and benchmark. OPEN3D may name an environment of your own.
CACHED_OPEN3D = $(TEST_CACHE)/open3d
OPEN3D ?= $(CACHED_OPEN3D)
export SCB_OPEN3D_PYTHON = $(abspath $(OPEN3D))/bin/python

.PHONY: open3d
open3d: ## Install Open3D with micromamba, if missing, for the tests and the benchmark
	@$(call conda_environment,$(CACHED_OPEN3D),open3d)

all: $(if $(shell command -v '$(PYTHON)'),python)

$(PYTHON_PACKAGE)/_c.py: python/declare.py mk/flags.mk \
    $(wildcard libfmt/include/sceneblob/*.h kernels/sceneblob/*.h)
	$(call show,GEN) '$(PYTHON)' python/declare.py $@ $(CC) $(SCB_CPPFLAGS) $(CPPFLAGS)
