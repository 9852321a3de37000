# Device tests on a second compiler and driver: Intel's CPU runtime. Unlike PoCL, it also runs the
# branch of the kernels that AMD's and Intel's GPUs get, with its warps of sub-groups.

INTEL_RUNTIME ?= $(TEST_CACHE)/intel-opencl-rt-2026.2

.PHONY: intel-runtime test-intel
intel-runtime: ## Install Intel's OpenCL runtime for CPUs with micromamba, if missing
	@$(call conda_environment,$(TEST_CACHE)/intel-opencl-rt-2026.2,intel-opencl-rt=2026.2)

INTEL_TESTS = kernels/test_rays opencl/test_loader opencl/test_batches

.PHONY: intel-portable-rays intel-portable-camera
test-intel: $(INTEL_TESTS:%=intel/%) intel-portable-rays intel-portable-camera ## Run device tests on that runtime

# Embree would load the system's TBB, which is too old for the runtime.
ON_INTEL = $(TEST_ENVIRONMENT) SCENEBLOB_CACHE='$(abspath $(BUILD))/intel-cache' SCENEBLOB_DEVICE= \
    SCENEBLOB_DEVICE_TEST= OCL_ICD_VENDORS='$(INTEL_RUNTIME)/etc/OpenCL/vendors/' \
    LD_PRELOAD='$(INTEL_RUNTIME)/lib/libtbb.so.12'

intel/%: $(BUILD)/tests/%
	@$(ON_INTEL) $<

# These scenes have no instance leaves, with which the runtime is far slower to compile the warps.
ON_PORTABLE = $(ON_INTEL) SCENEBLOB_TEST_PORTABLE=1
intel-portable-rays: $(BUILD)/tests/kernels/test_rays
	@$(ON_PORTABLE) $< 'a_mesh_*' && $(ON_PORTABLE) $< 'merged_*'
intel-portable-camera: $(BUILD)/tests/opencl/test_camera
	@$(ON_PORTABLE) $< 'warps_*' && $(ON_PORTABLE) $< 'of_coincident_*'
