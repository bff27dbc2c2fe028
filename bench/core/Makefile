root := $(dir $(firstword $(MAKEFILE_LIST)))../../
include $(root)scripts/flags.mk

sources := $(wildcard $(root)src/core/*.c $(root)bench/core/*.c)
headers := $(wildcard $(root)src/core/*.h $(root)bench/core/*.h)

race: $(sources) $(headers) boost.o
	$(CC) $(BF_FLAGS) -O2 -g -o $@ $(sources) boost.o -lbloom -lstdc++ -lm

boost.o: $(root)bench/core/boost.cpp $(root)bench/core/contender.h
	$(CXX) -O3 -march=native -DNDEBUG -isystem $(BOOST) -c -o $@ $<
