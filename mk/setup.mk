# Getting the system's packages, on Debian and Ubuntu.

.PHONY: deps deps-all
deps: ## Install the packages that the build, the demo and the tests need, if missing
	@CC='$(CC)' sh mk/deps.sh

deps-all: ## The same, with the peers, linters and cross-compilers
	@CC='$(CC)' sh mk/deps.sh all
