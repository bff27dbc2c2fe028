# Builds and installs libbloomfilter, for Linux and the BSDs. Needs xxhash.h and OpenSSL's libcrypto.
#
#   make -C clients/c install [PREFIX=/usr/local] [DESTDIR=]

VERSION = 1.1.0
SONAME = libbloomfilter.so.1

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
BUILD ?= build
CFLAGS ?= -O2 -g -Wall

root := ../../
include $(root)scripts/flags.mk

sources := $(wildcard $(root)clients/c/src/*.c $(root)clients/binding/*.c) $(core_sources)
objects := $(patsubst $(root)%.c,$(BUILD)/%.o,$(sources))
library := libbloomfilter.so.$(VERSION)

.PHONY: all install clean

all: $(BUILD)/$(library)

$(BUILD)/$(library): $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,defs,-Bsymbolic-functions -o $@ $^ \
		-lcrypto -lm

$(BUILD)/%.o: $(root)%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(BF_FLAGS) -I. -I.. -fPIC -fvisibility=hidden $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

install: all
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 bloomfilter.h "$(DESTDIR)$(INCLUDEDIR)"
	install -m 755 $(BUILD)/$(library) "$(DESTDIR)$(LIBDIR)"
	ln -sf $(library) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libbloomfilter.so"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|' bloomfilter.pc.in >$(BUILD)/bloomfilter.pc
	install -m 644 $(BUILD)/bloomfilter.pc "$(DESTDIR)$(LIBDIR)/pkgconfig"

clean:
	rm -rf $(BUILD)

-include $(objects:.o=.d)
