# `make test-systemd` installs the packages in a virtual machine and runs guest.py there. It needs a
# Debian host on amd64 with mmdebstrap and qemu-system-x86. The machine's image is built once.

.PHONY: test-systemd

$(BUILD)/vm/root.ext4: test/systemd/make-image
	test/systemd/make-image $(@D)

## test-systemd: test the packages under systemd in a virtual machine
test-systemd: deb $(BUILD)/vm/root.ext4
	test/systemd/boot $(BUILD)/vm $(BUILD)/deb
