# The tests that run again under sanitizers, each kind in a build of its own.

.PHONY: asan-programs tsan-programs test-asan test-tsan

ASAN := BUILD=$(BUILD)/asan SANITIZE=address,undefined CFLAGS='-O1 -g1'
TSAN := BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS='-O1 -g1'

# All that need no device, and enough of the others to take in checks, both searches, teams and the
# adapter. The rest spend most of their time in PoCL's compiler or in other programs.
ASAN_TESTS := $(QUICK_TESTS) \
	$(patsubst %,test/worker/test_%.py,devices drivers report standalone t1 team tune_jobs) \
	test/worker/test_kernel_data.py::test_a_sparse_product_is_tuned_from_files \
	test/worker/test_tune.py::test_each_bad_candidate_is_one_failed_trial \
	$(patsubst %,test/clblast/test_%.py,adapter descriptors own_library rollout tune_calls) \
	test/clblast/test_idle.py::test_only_calls_without_evidence_are_tuned \
	-k 'not clblasts_own_tests and not completion'

# The threads are those of libparamd's callers, the adapter's reporter, and the daemon's for
# the disk and the kernel cache.
TSAN_TESTS := test/client/test_client.py test/state/test_pins.py \
	$(patsubst %,test/serving/test_%.py,autotune cache job_queue usage) \
	test/serving/test_fleet.py::test_eight_nodes_agree_and_a_ninth_starts_warm \
	test/clblast/test_own_library.py::test_a_users_rows_gather_evidence_and_are_theirs_to_export_and_forget \
	test/serving/test_reload.py::test_lookups_never_see_a_mixed_state \
	$(addprefix test/clblast/test_adapter.py::test_,threads_do_not_get_each_others_rows \
		the_calls_of_threads_that_have_ended_are_recorded \
		many_threads_counts_of_many_calls_add_up a_program_that_is_still_running_is_recorded \
		rows_arrive_once_a_stuck_daemon_recovers)
TSAN_PROGRAMS := $(addprefix $(BUILD)/tsan/test/support/,programs/client_driver \
	programs/example_lookup blas_app/blas_app fakes/worker)

asan-programs:
	$(MAKE) $(ASAN) test-programs

tsan-programs:
	$(MAKE) $(TSAN) all $(TSAN_PROGRAMS)

## test-asan: run most tests under AddressSanitizer and UndefinedBehaviorSanitizer
test-asan: asan-programs
	$(MAKE) $(ASAN) test-unit
	$(MAKE) $(ASAN) test-sockets TESTS="$(ASAN_TESTS) $(IN_PARALLEL)"

# A long history keeps the old stacks, which the suppressions have to match.
## test-tsan: run the tests of threads under ThreadSanitizer
test-tsan: tsan-programs
	TSAN_OPTIONS="history_size=7 suppressions='$(abspath .ci/tsan.supp)'" \
		PARAMD_BUILD=$(BUILD)/tsan PARAMD_SANITIZE=thread \
		$(PYTHON) -m pytest -q $(TSAN_TESTS) $(IN_PARALLEL)
