root := $(dir $(firstword $(MAKEFILE_LIST)))../../
include $(root)scripts/flags.mk

sources := $(core_sources) $(wildcard $(root)bench/core/*.c)
headers := $(core_headers) $(wildcard $(root)bench/core/*.h)

race: $(sources) $(headers) boost.o
	$(CC) $(BF_FLAGS) -O2 -g -o $@ $(sources) boost.o -lbloom -lstdc++ -lm

boost.o: $(root)bench/core/boost.cpp $(root)bench/core/contender.h
	$(CXX) -O3 -march=native -DNDEBUG -isystem $(BOOST) -c -o $@ $<
