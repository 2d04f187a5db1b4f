.PHONY: test-slurm

# Not in `make deps`, since Debian starts these as services. Only prometheus's promtool is used.
CLUSTER_PACKAGES := slurmctld slurmd slurm-client munge prometheus

## test-slurm: install Slurm and promtool if need be, and test with a private three-node cluster
SLURM_TESTS ?= test/slurm
test-slurm: test-programs
	dpkg-query -s $(CLUSTER_PACKAGES) >/dev/null 2>&1 || \
		$(MAKE) deps MORE_PACKAGES='$(CLUSTER_PACKAGES)'
	PARAMD_BUILD=$(BUILD) PYTHONPATH=test $(PYTHON) -m pytest -q -rs -p no:cacheprovider $(SLURM_TESTS)
