.PHONY: deps-slurm test-slurm bench-team

# Not in `make deps`, since Debian starts these as services. Of Prometheus only promtool is used.
CLUSTER_PACKAGES := slurmctld slurmd slurm-client munge prometheus
deps-slurm:
	command -v srun >/dev/null && command -v promtool >/dev/null || \
		$(MAKE) deps MORE_PACKAGES='$(CLUSTER_PACKAGES)'

## test-slurm: install Slurm, promtool and Triton if need be, and test with a private three-node cluster
SLURM_TESTS ?= test/slurm
test-slurm: test-programs deps-slurm deps-triton
	TRITON_PYTHON=$(abspath $(TRITON_ENV))/bin/python $(PYTEST) $(SLURM_TESTS)

## bench-team: count a search's trials with one Slurm task and with six
bench-team: test-programs deps-slurm
	PARAMD_BUILD=$(BUILD) PYTHONPATH=test/support:test/slurm $(PYTHON) test/bench/team.py
