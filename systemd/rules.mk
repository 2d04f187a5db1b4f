.PHONY: install

install: all
	install -Dm755 -t $(DESTDIR)$(BINDIR) $(BUILD)/paramd $(BUILD)/paramctl
	install -Dm755 -t $(DESTDIR)$(PREFIX)/libexec/paramd $(BUILD)/paramd-worker
	install -Dm644 -t $(DESTDIR)$(LIBDIR) $(BUILD)/$(SONAME) $(BUILD)/libparamd.a
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libparamd.so
	install -Dm644 -t $(DESTDIR)$(PREFIX)/include client/paramd.h
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig $(DESTDIR)$(PREFIX)/share/paramd/tables
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@PRIVATE_LIBS@|$(call libs,$(MSGPACK))|' client/paramd.pc.in \
		>$(DESTDIR)$(LIBDIR)/pkgconfig/paramd.pc
	cp -r tables/data/. $(DESTDIR)$(PREFIX)/share/paramd/tables
	install -Dm644 -t $(DESTDIR)$(PREFIX)/share/paramd/kernels \
		$(filter-out %.c %.h,$(wildcard kernels/builtin/*))
	install -Dm644 -t $(DESTDIR)$(PREFIX)/lib/systemd/system systemd/paramd.socket
	sed 's|@BINDIR@|$(BINDIR)|' systemd/paramd.service.in \
		>$(DESTDIR)$(PREFIX)/lib/systemd/system/paramd.service
	install -Dm644 systemd/paramd.sysusers $(DESTDIR)$(PREFIX)/lib/sysusers.d/paramd.conf
