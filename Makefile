# A front for CMake that also does the set-up.
#
#   make         builds build/podfit and build/libpodfit.so
#   make demo    places DeepSeek-V3 on 2,048 devices of a half-occupied cluster
#   make test    builds and runs the tests
#   make bench   sets up the peers and prints the comparison; see bench/bench.mk for more
#   make slow-test  the checks that are too slow for CI; CONTRIBUTING.md lists them
#   make fuzz    runs each parser's fuzzer for FUZZ_SECONDS
#   make clean   removes what was compiled
#
# Options go to CMake as in: make CMAKE_ARGS=-DPODFIT_CUDA=OFF

BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_ARGS ?=
FUZZ_SECONDS ?= 600

LIBRARIES := libboost-dev libcurl4-openssl-dev libcxxopts-dev libfmt-dev libgmock-dev \
             libgtest-dev libhwy-dev libtomlplusplus-dev libyaml-cpp-dev nlohmann-json3-dev \
             rapidjson-dev zlib1g-dev
# A tool that is on the PATH serves, however it was installed.
package_for = $(if $(shell command -v $(1)),,$(2))
TOOLS = $(call package_for,$(CXX),g++) $(call package_for,cmake,cmake) \
        $(call package_for,ninja,ninja-build)

# With no driver here, PTX alone compiles in half the time, and any GPU's driver can finish it.
ifeq ($(shell command -v nvidia-smi),)
  export CUDAARCHS ?= 75-virtual
endif

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all demo test slow-test fuzz clean configure packages

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target podfit_program podfit_shared

demo: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target podfit_program
	$(BUILD)/podfit place --cluster data/clusters/half-occupied.json --job data/jobs/deepseek-v3.json

test: configure
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

slow-test: all
	scripts/install-packages slurm-client
	python3 tests/formats/clusters/hostlist_vs_slurm.py --podfit $(BUILD)/podfit
	tests/formats/launch/real_launchers.sh $(BUILD)/podfit
	python3 tests/plan/published_ranks.py --podfit $(BUILD)/podfit
	tests/package/wheel.sh $(BUILD)/podfit
	tests/serve/slow.sh $(BUILD)/podfit
	tests/schedulers/slurm/run.sh $(BUILD)/podfit full
	tests/schedulers/kubernetes/run.sh $(BUILD)/podfit full

fuzz: packages
	scripts/install-packages clang-22 libclang-rt-22-dev
	tests/fuzz/run.sh $(FUZZ_SECONDS)

clean:
	if [ -f $(BUILD)/CMakeCache.txt ]; then cmake --build $(BUILD) --target clean; fi

# Unlike -G, the variable yields to the generator of a build folder that exists already.
configure: packages
	@if command -v ninja > /dev/null; then export CMAKE_GENERATOR="$${CMAKE_GENERATOR:-Ninja}"; fi; \
	cmake -S . -B $(BUILD) $(CMAKE_ARGS)

packages:
	@scripts/install-packages $(TOOLS) $(LIBRARIES) || \
	  echo "podfit: CMake will fetch any library that it does not find" >&2

include bench/bench.mk
include bench/gpu/bundle.mk
