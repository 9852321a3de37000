# Installing, and the source tarball.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

bin_folder = $(DESTDIR)$(BINDIR)
lib_folder = $(DESTDIR)$(LIBDIR)
cmake_folder = $(lib_folder)/cmake/sceneblob
header_folder = $(DESTDIR)$(INCLUDEDIR)/sceneblob
data_folder = $(DESTDIR)$(DATADIR)/sceneblob
man_folder = $(DESTDIR)$(DATADIR)/man/man1
module_folder = $(lib_folder)/$(MODULE_FOLDER)
io_archive = $(lib_folder)/$(notdir $(IO_STATIC_LIBRARY))
LIBRARY_NAMES = sceneblob sceneblob-io

# $(call copy,MODE,FILES,FOLDER)
copy = install -d '$(3)' && install -m $(1) $(2) '$(3)'
# $(call fill_in,TEMPLATE,FOLDER)
fill_in = install -d '$(2)' && sed -e 's|@VERSION@|$(VERSION)|g' -e 's|@IO_LIBS@|$(IO_LIBS)|g' \
    -e 's|@ABI_VERSION@|$(ABI_VERSION)|g' -e 's|@PREFIX@|$(PREFIX)|g' \
    -e 's|@LIBDIR@|$(LIBDIR)|g' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|g' -e 's|@DATADIR@|$(DATADIR)|g' \
    mk/templates/$(1).in > '$(2)/$(1)' && chmod 644 '$(2)/$(1)'

MAN_PAGE = $(BUILD)/sceneblob.1
all: $(MAN_PAGE)

$(MAN_PAGE): $(COMMAND) mk/manpage.sh mk/templates/sceneblob.1.in
	$(call show,MAN) sh mk/manpage.sh $(COMMAND) mk/templates/sceneblob.1.in > $@

.PHONY: install uninstall dist
install: command library io-library $(MAN_PAGE) ## Install under PREFIX (default /usr/local), staged in DESTDIR
	@$(call copy,755,$(COMMAND),$(bin_folder))
	@$(if $(MODULES),$(call copy,755,$(MODULES),$(module_folder)))
	@$(call copy,644,$(STATIC_LIBRARY) $(SHARED_LIBRARY) $(IO_SHARED_LIBRARY),$(lib_folder))
	@$(call copy,644,$(IO_STATIC_LIBRARY),$(lib_folder)) && $(AR) d '$(io_archive)' built.o && \
	    $(AR) rs '$(io_archive)' $(BUILD)/folders/installed.o
	@$(foreach name,$(LIBRARY_NAMES:%=lib%),$(call link_names,$(name),$(lib_folder)) &&) :
	@$(call copy,644,libfmt/include/sceneblob/*.h kernels/sceneblob/*.h,$(header_folder))
	@$(call copy,644,kernels/*.cl,$(data_folder)/kernels)
	@$(foreach folder,$(wildcard kernels/*/),$(call copy,644,$(folder)*,$(data_folder)/$(folder)) &&) :
	@sed -i 's/UNHASHED/$(KERNEL_HASH)/' '$(data_folder)/kernels/records/directory.h'
	@$(call copy,644,$(MAN_PAGE),$(man_folder))
	@$(call fill_in,sceneblob.pc,$(lib_folder)/pkgconfig)
	@$(call fill_in,sceneblob-io.pc,$(lib_folder)/pkgconfig)
	@$(call fill_in,sceneblob-config.cmake,$(cmake_folder))
	@$(call fill_in,sceneblob-config-version.cmake,$(cmake_folder))
	@$(if $(DESTDIR),,$(if $(filter /usr/%,$(LIBDIR)),ldconfig || true))
	@echo 'Installed sceneblob $(VERSION) in $(DESTDIR)$(PREFIX)'

uninstall: ## Remove what install put there
	@$(RM) -r '$(module_folder)' '$(header_folder)' '$(data_folder)' '$(cmake_folder)'
	@$(RM) '$(bin_folder)/sceneblob' '$(man_folder)/sceneblob.1' \
	    $(foreach name,$(LIBRARY_NAMES),'$(lib_folder)/pkgconfig/$(name).pc' \
	        $(foreach end,a so so.$(ABI_VERSION) so.$(VERSION),'$(lib_folder)/lib$(name).$(end)'))

DIST_NAME = sceneblob-$(VERSION)
DIST_FILES = $(wildcard .ci .clang-format .clang-tidy .gitignore *.md LICENSE Makefile setup.* \
    MANIFEST.in pyproject.toml docs kernels libfmt mk python samples spec tests tools)

dist: ## Make the source tarball, in the build folder
	@mkdir -p $(BUILD)
	@tar -czf $(BUILD)/$(DIST_NAME).tar.gz --transform 's|^|$(DIST_NAME)/|S' --sort=name \
	    --owner=0 --group=0 --numeric-owner --exclude=__pycache__ $(DIST_FILES)
	@echo $(BUILD)/$(DIST_NAME).tar.gz
