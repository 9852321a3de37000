# Device tests on a second compiler and driver: Intel's CPU runtime. Unlike PoCL, it also runs the
# branch of the kernels that AMD's and Intel's GPUs get, with its warps of sub-groups.

INTEL_RUNTIME ?= $(TEST_CACHE)/intel-opencl-rt-2026.2

.PHONY: intel-runtime test-intel
intel-runtime: ## Install Intel's OpenCL runtime for CPUs with micromamba, if missing
	@$(call conda_environment,$(TEST_CACHE)/intel-opencl-rt-2026.2,intel-opencl-rt=2026.2)

INTEL_TESTS = kernels/test_rays opencl/test_loader opencl/test_batches
# The runtime takes half a minute over the warps for some scenes, so these are few.
PORTABLE_TESTS = opencl/test_camera

test-intel: $(INTEL_TESTS:%=intel/%) $(PORTABLE_TESTS:%=intel-portable/%) ## Run device tests on that runtime

# Embree would load the system's TBB, which is too old for the runtime.
ON_INTEL = $(TEST_ENVIRONMENT) SCENEBLOB_CACHE='$(abspath $(BUILD))/intel-cache' SCENEBLOB_DEVICE= \
    SCENEBLOB_DEVICE_TEST= OCL_ICD_VENDORS='$(INTEL_RUNTIME)/etc/OpenCL/vendors/' \
    LD_PRELOAD='$(INTEL_RUNTIME)/lib/libtbb.so.12'

intel/%: $(BUILD)/tests/%
	@$(ON_INTEL) $<
intel-portable/%: $(BUILD)/tests/%
	@$(ON_INTEL) SCENEBLOB_TEST_PORTABLE=1 $<
