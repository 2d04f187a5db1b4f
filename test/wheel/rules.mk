.PHONY: test-wheel

## test-wheel: build the wheel, and try it and a git URL as a new user would
test-wheel: wheel deps-triton
	TRITON_ENV=$(abspath $(TRITON_ENV)) $(PYTEST) test/wheel $(WHEEL_TESTS)
