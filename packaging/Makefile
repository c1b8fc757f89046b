# Adds the manuals to the product, and packs it. Maven runs this when it packages.
JAVA := "$${JAVA_HOME:+$$JAVA_HOME/bin/}java"
NAME := jobd-$(VERSION)
ROOT := target/deb
ARCH := $(shell dpkg --print-architecture 2>/dev/null)

# A .deb is made only where dpkg is.
all: tarball $(if $(ARCH),deb)

manuals:
	$(JAVA) -XX:TieredStopAtLevel=1 -cp target/classes:$(DIST)/lib/jobd.jar org.jobd.packaging.Manuals $(DIST)/share $(VERSION)
	install -m 644 jmake.1 $(DIST)/share/man/man1
	install -D -m 644 -t $(DIST)/share/jobd/apparmor apparmor/jobd-view
	install -D -m 644 -t $(DIST)/share/doc/jobd ../README.md ../jobd.hosts.example
	rm -rf $(DIST)/share/doc/jobd/docs
	cp -R ../docs $(DIST)/share/doc/jobd
	chmod -R u=rwX,go=rX $(DIST)

tarball: manuals
	tar -c -I 'gzip -1' -f ../target/$(NAME)-linux-$$(uname -m).tar.gz -C $(DIST) --owner=0 --group=0 --sort=name \
	  --transform='flags=rh;s,^,$(NAME)/,' bin lib libexec share

deb: manuals
	rm -rf $(ROOT)
	mkdir -p $(ROOT)/usr/bin $(ROOT)/usr/lib/jobd
	cp -a $(DIST)/bin $(DIST)/lib $(DIST)/libexec $(ROOT)/usr/lib/jobd
	cp -a $(DIST)/share $(ROOT)/usr
	gzip -9n $(ROOT)/usr/share/man/man1/*
	for name in jsh jmake jobctl jobd; do ln -s ../lib/jobd/bin/$$name $(ROOT)/usr/bin; done
	install -D -m 644 -t $(ROOT)/etc debian/jobd.conf debian/jobd.hosts
	install -D -m 644 -t $(ROOT)/lib/systemd/system jobd.service
	install -D -t $(ROOT)/DEBIAN debian/postinst debian/prerm debian/postrm
	printf '/etc/%s\n' jobd.conf jobd.hosts >$(ROOT)/DEBIAN/conffiles
	sed "s/@VERSION@/$(VERSION)/; s/@ARCH@/$(ARCH)/; s/@SIZE@/$$(du -sk $(ROOT) | cut -f1)/; s/@LIBC@/$$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)/" \
	  debian/control >$(ROOT)/DEBIAN/control
	chmod -R u=rwX,go=rX $(ROOT)
	dpkg-deb --root-owner-group -Zgzip -z1 --build $(ROOT) ../target/jobd_$(VERSION)_$(ARCH).deb >/dev/null

.PHONY: all manuals tarball deb
