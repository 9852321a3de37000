# Code for machines that are not at hand: it is compiled here, and emulated.mk runs some of it.

.PHONY: check-portability check-aarch64 check-windows check-kernels dll
check-portability: check-aarch64 check-windows check-kernels ## Cross-compile libfmt; compile each vendor's kernels

# These headers suit any machine. They are set apart from the system's, which do not.
NEUTRAL_HEADERS = $(BUILD)/neutral-headers
$(NEUTRAL_HEADERS):
	@mkdir -p $@ && ln -sf $(addprefix /usr/include/,CL libdeflate.h xxhash.h zlib.h zconf.h) $@

cross_make = $(MAKE) BUILD=$(BUILD)/$(1) CC=$(1)-gcc AR=$(1)-ar NM=$(1)-nm DLLTOOL=$(1)-dlltool \
    CPPFLAGS='-isystem $(NEUTRAL_HEADERS) -DXXH_INLINE_ALL'
AARCH64_MAKE = $(call cross_make,aarch64-linux-gnu) LIBRARY_LIBS=-lm
# MinGW's own isfinite() sets off -Wfloat-conversion.
WINDOWS_MAKE = $(call cross_make,x86_64-w64-mingw32) CFLAGS='$(CFLAGS) -Wno-float-conversion'

check-aarch64: | $(NEUTRAL_HEADERS)
	+@$(AARCH64_MAKE) library

check-windows: | $(NEUTRAL_HEADERS)
	+@$(WINDOWS_MAKE) dll

dll: $(BUILD)/sceneblob.dll

# Import libraries, which Debian's MinGW lacks. Every driver installs OpenCL.dll, and deflate.dll is
# libdeflate's.
OpenCL_SYMBOLS = cl[A-Z][A-Za-z]*
deflate_SYMBOLS = libdeflate_[a-z_]*
IMPORT_LIBRARIES = $(BUILD)/libOpenCL.a $(BUILD)/libdeflate.a
$(IMPORT_LIBRARIES): $(BUILD)/lib%.a: $(LIBRARY_OBJECTS)
	@{ echo EXPORTS; $(NM) -u $^ | sed 's/__imp_//' | grep -ow '$($*_SYMBOLS)' | sort -u; } > $@.def
	$(call show,IMPL) $(DLLTOOL) -d $@.def -D $*.dll -l $@

$(BUILD)/sceneblob.dll: $(LIBRARY_OBJECTS) $(IMPORT_LIBRARIES)
	$(LINK) -shared -Wl,--out-implib,$(BUILD)/libsceneblob.dll.a -lz

# No feature, some alone (motion needs links), and those together: see
# kernels/sceneblob/device_records.h. With every feature, clang takes over a minute for each branch.
KERNEL_FEATURES = 0 1 2 5 8 16 31
KERNEL_BRANCHES = portable sub-groups cpu ptx61 ptx80 ptx90

portable_FLAGS = -target spir64 -emit-llvm
sub-groups_FLAGS = $(portable_FLAGS) -DSCB_SUB_GROUPS -cl-std=CL2.0
cpu_FLAGS = -DSCB_CPU -Wno-psabi
ptx_flags = -target nvptx64-nvidia-nvcl -march=sm_$(2) -nocudalib -DSCB_PTX=$(1)
ptx61_FLAGS = $(call ptx_flags,61,61)
ptx80_FLAGS = $(call ptx_flags,80,80)
# sm_90 is too new for the clang of Debian 12, which passes inline PTX through unread.
ptx90_FLAGS = $(call ptx_flags,90,80)

check-kernels: $(foreach branch,$(KERNEL_BRANCHES),$(KERNEL_FEATURES:%=$(BUILD)/kernels/$(branch)/%.s))

$(BUILD)/kernels/%.s: $(KERNEL_FILES)
	$(call show,CL) clang -x cl -cl-std=CL1.2 -O0 -S -Werror -Ikernels $($(*D)_FLAGS) \
	    -D__OPENCL_VERSION__=120 -DSCB_FEATURES=$(*F) \
	    $(addprefix -include ,kernels/sceneblob.cl $(addprefix kernels/,batches/rays.cl batches/queries.cl batches/all_hits.cl batches/fields.cl building/motion.cl building/skinning.cl)) /dev/null -o $@
