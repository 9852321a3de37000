# Getting packages: the system's, on Debian and Ubuntu, and conda-forge's for some tests.

# What the tests download or unpack. Checkouts share it, and it may be deleted at any time.
TEST_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sceneblob-tests

# $(call conda_environment,FOLDER,PACKAGES). One that was left half made is made again.
conda_environment = test -f '$(1)/done' || { $(RM) -r '$(1)' && \
    micromamba create -q -y -p '$(1)' --override-channels -c conda-forge $(2) && touch '$(1)/done'; }

# OpenUSD is in no Debian release.
OPENUSD = $(TEST_CACHE)/openusd-25.11

.PHONY: openusd
openusd: ## Install OpenUSD with micromamba, if missing, and use it in this build folder
	@$(call conda_environment,$(OPENUSD),openusd=25.11 tbb-devel)
	@$(MAKE) USD_PREFIX='$(OPENUSD)' $(BUILD)/usd-prefix

.PHONY: deps deps-all
deps: ## Install the packages that the build, the demo and the tests need, if missing
	@CC='$(CC)' sh mk/deps.sh

deps-all: ## The same, with the peers, linters, cross-compilers and emulators
	@CC='$(CC)' sh mk/deps.sh all
