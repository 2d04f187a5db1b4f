# install, uninstall and deb. The programs find their files from where they are (tables/base/paths.c),
# so only LIBDIR, UNITDIR and ZSHDIR may move away from their places under PREFIX.

INCLUDEDIR = $(PREFIX)/include
LIBEXECDIR = $(PREFIX)/libexec/paramd
DATADIR = $(PREFIX)/share/paramd
DOCDIR = $(PREFIX)/share/doc/paramd
MANDIR = $(PREFIX)/share/man
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions

PYTHON_FOLDERS := python python/paramd $(addprefix python/paramd/,cache launches triton)
FUNCTIONS = $(shell grep -oh 'paramd_[a-z_]*' client/lib/libparamd.map) paramd_clblast_apply
SERVICES := $(patsubst systemd/%.in,$(BUILD)/%,$(wildcard systemd/*.service.in))
CMAKE_FILES := $(BUILD)/paramd-config.cmake $(BUILD)/paramd-config-version.cmake
FILLED_IN := $(BUILD)/paramd.pc $(CMAKE_FILES) $(SERVICES)
INCLUDEDIR_FROM_LIBDIR = $(shell realpath -sm --relative-to='$(LIBDIR)' '$(INCLUDEDIR)')

.PHONY: install install-runtime uninstall deb

# Always made afresh, as PREFIX may differ from the last time.
$(BUILD)/paramd.pc: client/lib/paramd.pc.in
$(SERVICES): $(BUILD)/%: systemd/%.in
$(CMAKE_FILES): $(BUILD)/%: client/lib/cmake/%.in
$(FILLED_IN): FORCE
	@mkdir -p $(@D) && rm -f $@
	$(call say,GEN,$@)
	sed $(foreach name,PREFIX BINDIR LIBDIR LIBEXECDIR INCLUDEDIR_FROM_LIBDIR VERSION,\
		-e 's|@$(name)@|$($(name))|g') \
		-e 's|@PRIVATE_LIBS@|$(call libs,$(MSGPACK))|' $(filter %.in,$^) >$@

# The lists of what is installed. Each target gives `files` and `link` its own meaning. The first has
# what the commands need to run, which is all that the wheel takes.
define runtime_manifest
$(call files,755,$(BINDIR),$(BUILD)/paramd $(BUILD)/paramctl)
$(call files,755,$(LIBEXECDIR),$(BUILD)/paramd-worker $(BUILD)/paramd-fleet $(wildcard client/slurm/*))
$(call files,644,$(LIBDIR),$(BUILD)/$(SONAME) $(BUILD)/libparamd-clblast.so.1)
$(foreach name,$(notdir $(wildcard tables/data/*)),\
	$(call files,644,$(DATADIR)/tables/$(name),$(wildcard tables/data/$(name)/*)))
$(call files,644,$(DATADIR)/kernels,$(filter-out %.c %.h,$(wildcard kernels/builtin/*)))
$(foreach name,$(PYTHON_FOLDERS),\
	$(call files,644,$(DATADIR)/$(name),$(wildcard client/$(name)/*.py client/$(name)/py.typed)))
endef

define manifest
$(runtime_manifest)
$(call files,755,$(LIBEXECDIR),systemd/verify-changes)
$(call files,644,$(DATADIR),client/prometheus/paramd-alerts.yml)
$(call files,644,$(LIBDIR),$(addprefix $(BUILD)/libparamd,.a -clblast.so -clblast-keep.o))
$(call link,$(SONAME),$(LIBDIR)/libparamd.so)
$(call files,644,$(LIBDIR)/pkgconfig,$(BUILD)/paramd.pc)
$(call files,644,$(LIBDIR)/cmake/paramd,$(CMAKE_FILES))
$(call files,644,$(INCLUDEDIR),client/lib/paramd.h client/clblast/paramd-clblast.h)
$(call files,644,$(UNITDIR),$(SERVICES) $(wildcard systemd/*.socket systemd/*.path systemd/*.timer))
$(call files,644,$(PREFIX)/lib/sysusers.d,systemd/sysusers/paramd.conf)
$(call files,644,$(PREFIX)/share/bash-completion/completions,client/completion/paramctl)
$(call files,644,$(ZSHDIR),client/completion/_paramctl)
$(foreach page,$(MAN_PAGES),$(call files,644,$(MANDIR)/man$(subst .,,$(suffix $(page))),$(page)))
$(foreach name,$(FUNCTIONS),$(call link,libparamd.3,$(MANDIR)/man3/$(name).3))
$(call files,644,$(DOCDIR),$(wildcard docs/*.md) docs/report.png)
$(foreach name,guides reference,$(call files,644,$(DOCDIR)/$(name),$(wildcard docs/$(name)/*.md)))
$(call files,644,$(DOCDIR)/examples,$(wildcard client/examples/lookup.* kernels/examples/*.*))
$(call files,644,$(DOCDIR)/examples,client/examples/CMakeLists.txt)
$(call files,644,$(DOCDIR)/examples/cub,client/examples/cub_scan.cu)
endef

define newline


endef

# Only when root installs for this machine, and only where the machine runs systemd.
IS_LIVE = $(if $(DESTDIR),,$(filter 0,$(shell id -u)))
HAS_SYSTEMD = $(and $(IS_LIVE),$(wildcard /run/systemd/system))

## install: install under PREFIX
install install-runtime: files = $(call say,INSTALL,$(DESTDIR)$(2))install -Dm$(1) -t '$(DESTDIR)$(2)' $(3)$(newline)
install: link = ln -sf $(1) '$(DESTDIR)$(2)'$(newline)
install: all man $(FILLED_IN)
	$(manifest)
	$(if $(IS_LIVE),install -d /etc/paramd/tables /etc/paramd/kernels && ldconfig)
	$(if $(HAS_SYSTEMD),systemd-sysusers '$(PREFIX)/lib/sysusers.d/paramd.conf')
	$(if $(HAS_SYSTEMD),systemctl daemon-reload && systemctl try-restart paramd.service)

install-runtime: all
	$(runtime_manifest)

# The site's tables, the state and the account stay. Under ~/.local, DATADIR holds imports too.
## uninstall: remove what was installed, but not the site's tables or the state
uninstall: files = rm -f $(patsubst %,'$(DESTDIR)'$(2)/%,$(notdir $(3)))$(newline)
uninstall: link = rm -f '$(DESTDIR)$(2)'$(newline)
uninstall:
	$(if $(and $(HAS_SYSTEMD),$(wildcard $(UNITDIR)/paramd.socket)),systemctl disable --now \
		paramd.socket paramd.service paramd-verify.path paramd-verify.service \
		paramd-idle.timer paramd-idle.service paramd-fleet.socket paramd-fleet.service)
	$(manifest)
	rm -rf $(foreach name,$(PYTHON_FOLDERS),'$(DESTDIR)$(DATADIR)/$(name)/__pycache__')
	for own in $(LIBEXECDIR) $(LIBDIR)/cmake/paramd $(DATADIR) $(DOCDIR); do \
		[ ! -d '$(DESTDIR)'$$own ] || find '$(DESTDIR)'$$own -type d -empty -delete; done
	$(if $(IS_LIVE),ldconfig)
	$(if $(HAS_SYSTEMD),systemctl daemon-reload)

# From a copy, because dpkg-buildpackage writes into the tree and its parent. It takes no flags
# from this make.
## deb: build the Debian packages in build/deb, and check them with lintian
deb:
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/paramd
	cp -a $(filter-out build $(BUILD),$(wildcard *)) $(BUILD)/deb/paramd
	cd $(BUILD)/deb/paramd && env -u MAKEFLAGS -u BUILD -u SANITIZE \
		dpkg-buildpackage --build=binary --no-sign
	lintian --fail-on error,warning --display-info --pedantic $(BUILD)/deb/*.changes
