# Extra arguments for the target's main command, as in: make test ARGS='-run TestLoad ./ingest'
ARGS ?=
FUZZTIME ?= 15s

LINT_VERSION := v2.15.0
LINT := bin/golangci-lint-$(LINT_VERSION)/golangci-lint

.DEFAULT_GOAL := help
.PHONY: help dev emulators test quick lint generate verify bench bench-pages bench-indexes fuzz locks

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' Makefile

dev: generate ## Run the whole product on this machine
	go run ./cmd/decant up $(ARGS)

emulators: ## Install the servers that the connectors are tested against
	@set -e; for script in .ci/install-*; do bash "$$script"; done

test: ## Run every test, against a real Postgres, Pinot and Kafka
	go run ./testenv/run $(ARGS)

quick: ## Run the tests that need no service
	CI= DECANT_TEST_CONTROLLER= DECANT_TEST_BROKER= DECANT_TEST_DATABASE_URL= DECANT_TEST_KAFKA= DECANT_TEST_KAFKA_SECURITY= go test -short $(or $(ARGS),./...)

lint: $(LINT) ## Run go vet and golangci-lint
	go vet ./...
	$(LINT) run --allow-parallel-runners $(ARGS)

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

generate: ## Regenerate the committed templ code and reference pages
	go generate ./...

verify: ## Fail if generated files or go.mod are stale
	go mod tidy -diff
	@bash .ci/unchanged-by go generate ./...

bench: ## Measure builds, loads, previews and queries beside their peers
	go run ./bench $(ARGS)

bench-pages: ## Time the pages with 1,000 datasets, 100,000 runs and 50 users
	go run ./testenv/run -run '^$$' -bench Pages -benchtime 1x ./bench/pages $(ARGS)

bench-indexes: ## Compare index advice with no indexes and with Pinot's recommender
	go run ./testenv/run -v -count=1 ./bench/indexes

# Left to itself, Go spends up to a minute on shrinking each new input, and so tries next to none.
fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; git grep --untracked -oE '^func Fuzz[[:alnum:]_]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x; \
	done

locks: ## Pin the sandbox's downloads again after a POM changed (needs Maven)
	go run ./sandbox/maven/pin sandbox/maven/locks/*.pom
