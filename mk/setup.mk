# Getting the system's packages, on Debian and Ubuntu.

# OpenUSD is in no Debian release.
OPENUSD = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sceneblob-tests/openusd-25.11

.PHONY: openusd
openusd: ## Install OpenUSD with micromamba, if missing, and use it in this build folder
	@test -f '$(OPENUSD)/done' || { $(RM) -r '$(OPENUSD)' && micromamba create -q -y -p '$(OPENUSD)' \
	    --override-channels -c conda-forge openusd=25.11 tbb-devel && touch '$(OPENUSD)/done'; }
	@$(MAKE) USD_PREFIX='$(OPENUSD)' $(BUILD)/usd-prefix

.PHONY: deps deps-all
deps: ## Install the packages that the build, the demo and the tests need, if missing
	@CC='$(CC)' sh mk/deps.sh

deps-all: ## The same, with the peers, linters and cross-compilers
	@CC='$(CC)' sh mk/deps.sh all
