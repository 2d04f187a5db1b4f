.PHONY: wheel wheel-tree deps-wheel

WHEEL := $(BUILD)/wheel
TOOLCHAIN := $(abspath $(WHEEL)/toolchain)

# conda-forge's compiler and libraries are made for old systems. Its last msgpack-c with a static
# library, which libparamd needs, is 3.3. The compiler would write its own folder into each program.
$(WHEEL)/toolchain/installed: wheel/rules.mk
	$(if $(CONDA),,$(error the wheel is built with micromamba, mamba or conda, and none was found))
	$(call say,INSTALL,a compiler and libraries for glibc 2.28)
	rm -rf $(@D) $(WHEEL)/portable
	CONDA_OVERRIDE_GLIBC=2.28 $(CONDA) create --quiet --yes --prefix $(TOOLCHAIN) \
		--override-channels --channel conda-forge gcc_impl_linux-64=14 sysroot_linux-64=2.28 \
		jansson libhiredis libsodium libsqlite libuv msgpack-c=3.3 ocl-icd opencl-headers xxhash
	sed -i 's/%{!static:-rpath [^}]*}//' $(@D)/lib/gcc/*/*/specs
	touch $@

$(WHEEL)/env/bin/pip:
	$(PYTHON) -m venv $(WHEEL)/env

deps-wheel: $(WHEEL)/toolchain/installed $(WHEEL)/env/bin/pip

# pip's --target leaves out a folder called lib, so the libraries go beside the worker.
wheel-tree:
	rm -rf $(BUILD)/tree
	$(MAKE) install-runtime DESTDIR=$(BUILD)/tree PREFIX= LIBDIR=/libexec/paramd \
		CFLAGS='$(filter-out -g,$(CFLAGS))'
	install -Dm644 -t $(BUILD)/tree/share/doc/paramd LICENSE debian/copyright

# The programs look for the bundled libraries first, whatever LD_LIBRARY_PATH says.
ifdef BUNDLES_LIBRARIES
override LDFLAGS += -s $(if $(filter %.so.1,$@),,\
	-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../libexec/paramd/lib:$$ORIGIN/lib')
endif

## wheel: build the wheel in build/wheel, for x86-64 Linux with glibc 2.28; needs micromamba
wheel: deps-wheel
	$(call say,WHEEL,$(WHEEL))
	PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=$(TOOLCHAIN)/lib/pkgconfig $(MAKE) -s wheel-tree \
		BUILD=$(WHEEL)/portable BUNDLES_LIBRARIES=1 CC=$(TOOLCHAIN)/bin/x86_64-conda-linux-gnu-gcc \
		CFLAGS='-O2 -march=x86-64 -fstack-protector-strong' CPPFLAGS=-D_FORTIFY_SOURCE=2 \
		LDFLAGS=-Wl,-z,relro,-z,now SANITIZE= WERROR=
	$(PYTHON) wheel/bundle.py $(TOOLCHAIN) $(WHEEL)/portable/tree
	rm -f $(WHEEL)/*.whl
	PARAMD_PORTABLE_TREE=$(abspath $(WHEEL)/portable/tree) $(WHEEL)/env/bin/pip wheel --quiet \
		--disable-pip-version-check --wheel-dir $(WHEEL) .
