# Builds dist/. Needs clang, lld, wasi-libc, wasm-opt, xxhash.h, and `npm ci` in the checkout.

root := ../../
include $(root)scripts/flags.mk

WASI_SYSROOT ?= /usr
XXHASH_H ?= /usr/include/xxhash.h

folders := native ../binding $(core_folders:/=)
objects := $(patsubst %.c,build/%.o,$(notdir $(wildcard $(folders:=/*.c))))
clang := clang --target=wasm32-wasi --sysroot=$(WASI_SYSROOT)
vpath %.c $(folders)

# Small code, but for the checksum, the test of a block and the commonest keys.
optimize = -Oz
build/format.o build/kernels_scalar.o: optimize = -Os
build/direct.o: optimize = -O2

dist/index.js: $(wildcard src/*.ts) tsconfig.json dist/wasm.js dist/LICENSE
	npx --no tsc

# As base64 in a script, the module loads the same way in Node, browsers and bundlers.
dist/wasm.js: build/core.wasm | dist
	printf 'export default "%s";\n' "$$(base64 <$< | tr -d '\n')" >$@

dist/LICENSE: $(root)LICENSE | dist
	cp $< $@

# Level 2 of link-time optimization saves 3 kB, but only if it inlines nothing that adds code.
build/core.wasm: $(objects)
	$(clang) -nostartfiles -Wl,--no-entry,--strip-debug,--stack-first,-z,stack-size=262144 \
		-Wl,--lto-O2,-mllvm,-inline-threshold=0 -o build/linked.wasm $^
	wasm-opt --flatten --rereloop -Oz -Oz --low-memory-unused --zero-filled-memory \
		--strip-producers --strip-target-features -o $@ build/linked.wasm

# A module has one thread.
build/%.o: %.c $(wildcard $(folders:=/*.h)) build/xxhash.h Makefile
	$(clang) $(BF_FLAGS) -I.. -Ibuild $(optimize) -flto -DNDEBUG \
		-D_Thread_local= -mbulk-memory -mnontrapping-fptoint -msign-ext -c -o $@ $<

# Copied, since the rest of its folder is for another processor.
build/xxhash.h: $(XXHASH_H) | build
	cp $< $@

build dist:
	mkdir $@
