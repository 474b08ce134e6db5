# The front door; `make help` lists the commands. The build itself is in CMakeLists.txt.

PG_CONFIG ?= pg_config
BUILD ?= build
VERSIONS ?= 14 15 16 17 18
SANITIZERS ?= address,undefined thread
export PG_CONFIG BUILD

SHELL := /bin/bash
.SHELLFLAGS := -euo pipefail -c
.ONESHELL:
.SILENT:
.NOTPARALLEL:
.PHONY: all install demo psql test conformance bench peers lint sanitize fuzz coverage package \
	test-install test-upgrade test-versions test-arm64 clean help

build_extension = scripts/build pg_bayes install_script
run_core_tests = ctest --parallel $${JOBS:-$$(nproc)} --output-on-failure --no-tests=error --test-dir
# The rest of the recipe gets a new private server, which goes when the recipe ends.
temporary_server = export SERVER=$@; scripts/server remove; trap 'scripts/server remove' EXIT

all: ## Build the extension for the server of PG_CONFIG
	$(build_extension)

install: all ## Install it there, under DESTDIR if set
	DESTDIR='$(DESTDIR)' cmake --install $(BUILD)
	rm -f $(BUILD)/install_manifest.txt

demo: ## Walk through the main job on a private server
	scripts/setup build server
	$(build_extension)
	$(temporary_server)
	scripts/server psql -q -v ON_ERROR_STOP=1 -P pager=off -f examples/demo.sql

psql: ## Open psql on a private server that has the demo's table and keeps your work
	scripts/setup build server
	$(build_extension)
	trap 'scripts/server stop' EXIT
	[[ $$(scripts/server psql -Atc "SELECT to_regclass('customers')") ]] ||
	  scripts/server psql -q -f examples/customers.sql
	scripts/server psql

test: ## Run the core, SQL, session, documentation and life-cycle tests
	scripts/setup build server test
	scripts/build -DBUILD_TESTING=ON all
	python3 -m unittest discover tests/layout
	$(run_core_tests) $(BUILD)
	$(temporary_server)
	# The session tests wait more than they work, so they run beside the others.
	(export SERVER=$@-sessions; trap 'scripts/server remove' EXIT; tests/server/run) &
	status=0
	for suite in sql docs; do tests/$$suite/run || status=$$?; done
	wait $$!
	((status == 0))
	tests/lifecycle/run

conformance: ## Check results against the reference data in DATA
	scripts/setup build server test
	$(build_extension)
	$(temporary_server)
	tests/conformance/run

bench: ## Measure beside the peers on DATA; tests/bench/run lists more settings
	scripts/setup build server bench
	$(build_extension)
	$(temporary_server)
	tests/bench/run

peers: ## Install bnlearn, pyAgrum, CatBoost and the other peers for `make bench`, with micromamba
	micromamba create -y -p $(abspath $(or $(PEERS),$(BUILD)/peers)) --override-channels \
	  -c conda-forge pyagrum=2.3.2 r-bnlearn=5.1 causal-learn catboost scikit-learn pandas \
	  hmmlearn statsmodels r-mlbench r-modeldata r-ggplot2

lint: ## Run clang-format, clang-tidy, shellcheck and flake8
	scripts/setup build lint
	scripts/lint $(ONLY)

sanitize: ## Run the core tests under ASan with UBSan, and under TSan
	scripts/setup build test
	for checks in $(SANITIZERS); do
	  directory=$(BUILD)/sanitize-$${checks%,*}
	  flags="-O1 -g1 -fsanitize=$$checks -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
	  BUILD=$$directory scripts/build -DBUILD_TESTING=ON -DWARNINGS_ARE_ERRORS=OFF \
	    -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_CXX_FLAGS="$$flags" core_tests
	  # GCC 12's sanitizers cannot start under the wide address randomisation of newer kernels.
	  setarch --addr-no-randomize $(run_core_tests) $$directory
	done

fuzz: ## Fuzz each reader of models for FUZZ_SECONDS, under ASan and UBSan
	scripts/setup build fuzz
	tests/fuzz/run $(ONLY)

coverage: ## Report which lines the tests reach
	scripts/setup build server test coverage
	scripts/coverage

package: ## Build a Debian package for each installed server, in the build directory
	scripts/setup build package
	trap dh_clean EXIT
	PG_SUPPORTED_VERSIONS=installed pg_buildext updatecontrol
	MAKEFLAGS= PACKAGE_DIRECTORY=$(BUILD) debian/rules binary

test-install: package ## Run the main job from the package, from a git clone and on an old processor
	scripts/setup server test install
	prove --failures --timer $(or $(ONLY:%=tests/install/%.sh),tests/install/*.sh)

test-upgrade: ## Build each release, make models and views with it, and update to this build
	scripts/setup build server test
	$(build_extension)
	scripts/test-upgrade

test-versions: ## Run the server-side tests on each of VERSIONS, with micromamba
	scripts/setup build server test
	scripts/test-versions $(VERSIONS)

test-arm64: ## Build the core tests for arm64, and run them under emulation
	scripts/setup build test arm64
	scripts/test-arm64

clean: ## Delete the build directory and the server of `make psql`
	scripts/server remove
	rm -rf $(BUILD)

help: ## List these commands
	sed -nE 's/^([a-z-]+):.*## /\1\t/p' Makefile | expand -t 16
