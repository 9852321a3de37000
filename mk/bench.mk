# The benchmark: tests/bench/bench.py runs a program for each bench_*.c there, and one for each
# peer whose package is installed.

BENCH_PEERS = $(if $(EMBREE),embree embree_queries) $(call if_found,assimp,assimp) \
    $(shell $(PKG_CONFIG) --exists tinyobjloader 2>/dev/null && echo tinyobjloader)
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/bench_*.c))
BENCH_PEER_PROGRAMS := $(BENCH_PEERS:%=$(BUILD)/tests/bench/peer_%)

peer_assimp_LIBS = -lassimp
peer_tinyobjloader_LIBS = -ltinyobjloader -lstdc++

.PHONY: bench bench-programs
bench: python bench-programs $(BENCH_PEER_PROGRAMS) ## Measure beside the peers (BENCH="--help" lists the options)
	@$(PYTHON) -B tests/bench/bench.py --build $(BUILD) $(BENCH)

bench-programs: command $(BENCH_PROGRAMS)

$(BENCH_PROGRAMS) $(BENCH_PEER_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(SUPPORT_LIBRARY) \
    $(TOOL_LIBRARY) $(STATIC_LIBRARY)
	$(LINK) $($(@F)_LIBS) $(TEST_LIBS)
