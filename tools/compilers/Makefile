# One compiler's work for tools/test-compilers.sh, which gives CXX, HEADERS and the folders UNITS
# and OUT.
#
# The kernels are optimised, since that is where compilers differ. The rest is only parsed, but for
# what the target `driver` links.

kernels := $(wildcard src/*/kernels/*.cpp)
linked := src/core/parallel.cpp tools/compilers/driver.cpp $(wildcard $(UNITS)/linked*.cpp)
others := $(filter-out $(linked),$(wildcard $(UNITS)/*.cpp))
outputs = $(patsubst %.cpp,$(OUT)/%.$(1),$(subst $(UNITS)/,,$(2)))
vpath %.cpp $(UNITS)

# TBB is a library of each platform's own, so the threads here are RcppParallel's other kind.
flags = -std=c++17 -Wall -Werror -DNDEBUG -DRCPP_PARALLEL_USE_TBB=0 \
  $(shell sed -n 's/^EIGEN_SETTINGS = //p' src/Makevars) \
  -I. -Isrc $(HEADERS) -MMD -MP -MF $@.d -MT $@

.PHONY: sources driver
sources: $(call outputs,parsed,$(linked) $(others)) $(call outputs,o,$(kernels))
driver: $(OUT)/driver.exe $(call outputs,parsed,$(others))

$(OUT)/driver.exe: $(call outputs,o,$(linked) $(kernels))
	$(CXX) $^ -pthread $(LDFLAGS) -o $@

$(OUT)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(flags) $(if $(filter $(kernels),$<),-O2) -c $< -o $@

$(OUT)/%.parsed: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(flags) -fsyntax-only $<
	@touch $@

-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
