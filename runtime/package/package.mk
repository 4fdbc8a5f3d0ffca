# The libraries as others link them, and `make install`, `uninstall`, `dist` and `deb`.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
ZSH_FUNCTIONS ?= site-functions
OBJCOPY ?= objcopy

# Changes only if a program that was linked against an earlier libgpuc would break.
SONAME := libgpuc.so.0
SHARED := libgpuc.so.$(VERSION)
PACKAGE := runtime/package
HEADERS := $(wildcard runtime/include/*.h)
LIBGPUC_LIBS = $(shell pkg-config --libs jansson 2>/dev/null || echo -ljansson) $(RUNTIME_LIBS)
LIBRARIES := $(addprefix $(BUILD)/lib/,$(SHARED) libgpuc.a pkgconfig/gpuc.pc)

.PHONY: install uninstall dist deb setup-vscode vsix

all: $(LIBRARIES)

$(BUILD)/lib/$(SHARED): $(RUNTIME_OBJECTS) $(PACKAGE)/libgpuc.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) \
	    -Wl,--version-script,$(PACKAGE)/libgpuc.map -o $@ $(RUNTIME_OBJECTS) $(LIBGPUC_LIBS)
	ln -sf $(SHARED) $(@D)/$(SONAME)
	ln -sf $(SONAME) $(@D)/libgpuc.so

# The compiler as a library, with libgpuc inside. It is for bindings in this tree, and is not
# installed; docs/internals/session.md describes it.
SESSION_LIBRARY := $(BUILD)/lib/libgpuc-compiler.a
$(SESSION_LIBRARY): $(filter-out $(BUILD)/compiler/cli/% $(BUILD)/compiler/lsp/%,$(COMPILER_OBJECTS))

# One object, so that the library's own names can be made local to it.
$(BUILD)/lib/libgpuc.a $(SESSION_LIBRARY): $(BUILD)/lib/lib%.a: $(RUNTIME_OBJECTS)
	@mkdir -p $(@D)
	$(LD) -r -o $(BUILD)/$*.o $^
	$(OBJCOPY) --wildcard --keep-global-symbol='gpuc_*' $(BUILD)/$*.o
	@rm -f $@
	$(AR) qcs $@ $(BUILD)/$*.o

# Takes the folders of the headers and of the libraries.
pkg_config_file = sh $(PACKAGE)/pkgconfig.sh $(VERSION) "$(1)" "$(2)"

# For use without installing.
$(BUILD)/lib/pkgconfig/gpuc.pc: $(PACKAGE)/pkgconfig.sh Makefile
	@mkdir -p $(@D)
	$(call pkg_config_file,$(CURDIR)/runtime/include,$(abspath $(BUILD))/lib) > $@

# Installing

TO_LIB = $(DESTDIR)$(LIBDIR)
TO_CMAKE = $(TO_LIB)/cmake/gpuc
TO_MAN = $(DESTDIR)$(DATADIR)/man/man1
TO_DOC = $(DESTDIR)$(DATADIR)/doc/gpuc
# The command finds it from its own folder.
TO_MPI = $(DESTDIR)$(BINDIR)/../lib/gpuc
TO_DATA = $(DESTDIR)$(DATADIR)
DOCUMENTS = README.md $(shell find docs samples stdlib -type f ! -name '*.pyc')

# For shells and editors, each as SOURCE:PATH, with the path below DATADIR.
VIM_FILES = $(patsubst grammar/editors/vim/%,%,$(wildcard grammar/editors/vim/*/*))
PLUG_INS = $(PACKAGE)/completion.bash:bash-completion/completions/gpuc \
           $(PACKAGE)/completion.zsh:zsh/$(ZSH_FUNCTIONS)/_gpuc \
           $(PACKAGE)/completion.fish:fish/vendor_completions.d/gpuc.fish \
           $(foreach file,$(VIM_FILES),grammar/editors/vim/$(file):nvim/site/$(file)) \
           $(foreach file,$(filter %.vim,$(VIM_FILES)),grammar/editors/vim/$(file):vim/vimfiles/$(file))

install: all
	install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(INCLUDEDIR)" "$(TO_LIB)/pkgconfig" "$(TO_MAN)"
	install -m 755 $(BUILD)/gpuc "$(DESTDIR)$(BINDIR)"
	install -m 644 $(HEADERS) "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(BUILD)/lib/libgpuc.a $(BUILD)/lib/$(SHARED) "$(TO_LIB)"
	$(if $(MPI_LIBRARY),install -D -m 644 -t "$(TO_MPI)" $(MPI_LIBRARY))
	ln -sf $(SHARED) "$(TO_LIB)/$(SONAME)"
	ln -sf $(SONAME) "$(TO_LIB)/libgpuc.so"
	$(call pkg_config_file,$(INCLUDEDIR),$(LIBDIR)) > "$(TO_LIB)/pkgconfig/gpuc.pc"
	sh $(PACKAGE)/cmake/install.sh $(VERSION) $(SONAME) "$(TO_CMAKE)" "$(DESTDIR)$(BINDIR)" \
	    "$(DESTDIR)$(INCLUDEDIR)" "$(TO_LIB)"
	sh $(PACKAGE)/manual.sh $(BUILD)/gpuc "$(DATADIR)/doc/gpuc" > "$(TO_MAN)/gpuc.1"
	chmod 644 "$(TO_LIB)/pkgconfig/gpuc.pc" "$(TO_MAN)/gpuc.1"
	@for pair in $(PLUG_INS); do install -D -m 644 $${pair%:*} "$(TO_DATA)/$${pair#*:}" || exit; done
	@for file in $(DOCUMENTS); do install -D -m 644 $$file "$(TO_DOC)/$$file" || exit; done

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/gpuc" "$(TO_MAN)/gpuc.1" "$(TO_MPI)/libgpuc-mpi.so" \
	    $(foreach file,$(notdir $(HEADERS)),"$(DESTDIR)$(INCLUDEDIR)/$(file)") \
	    $(foreach file,libgpuc.a libgpuc.so $(SONAME) $(SHARED) pkgconfig/gpuc.pc,"$(TO_LIB)/$(file)")
	rm -f $(foreach part,Config ConfigVersion TargetSource,"$(TO_CMAKE)/gpuc$(part).cmake")
	@for pair in $(PLUG_INS); do rm -f "$(TO_DATA)/$${pair#*:}"; done
	@for file in $(DOCUMENTS); do rm -f "$(TO_DOC)/$$file"; done
	for folder in "$(TO_DOC)" "$(TO_CMAKE)" "$(TO_MPI)"; do \
	    [ ! -d "$$folder" ] || find "$$folder" -depth -type d -empty -delete; \
	done

# Packages

dist:
	@mkdir -p $(BUILD)
	tar --sort=name --owner=0 --group=0 --exclude=__pycache__ --transform='s,^,gpuc-$(VERSION)/,S' \
	    -czf $(BUILD)/gpuc-$(VERSION).tar.gz .ci .clang-format .clang-tidy .flake8 .gitignore \
	    Makefile README.md compiler docs grammar runtime samples stdlib tests

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr ZSH_FUNCTIONS=vendor-completions \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	sh $(PACKAGE)/deb.sh $(VERSION) $(BUILD)/deb $(BUILD)

# The extension for VS Code. Its modules come from npm, and stay in the build folder.

VSCODE := $(BUILD)/vscode

setup-vscode:
	@mkdir -p $(VSCODE)
	cp grammar/editors/vscode/* $(VSCODE)
	cd $(VSCODE) && npm install --ignore-scripts --no-audit --no-fund

vsix: setup-vscode
	cd $(VSCODE) && npx --yes --ignore-scripts @vscode/vsce@3.2.1 package \
	    --allow-missing-repository --skip-license --out ../gpuc-$(VERSION).vsix
