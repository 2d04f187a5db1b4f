BLAS_APP := $(BUILD)/test/support/blas_app/blas_app
BLAS_APP_OBJECTS := $(call objects,$(wildcard test/support/blas_app/*.c)) $(BUILD)/obj/test/support/blas_app/cpp_api.o

NO_BINARIES := $(BUILD)/test/support/blas_app/libno-binaries.so

test-programs: $(BLAS_APP) $(BLAS_APP).so $(NO_BINARIES)

$(BUILD)/obj/test/support/blas_app/cpp_api.o: test/support/blas_app/cpp_api.cc test/support/blas_app/cpp_api.h
	@mkdir -p $(@D)
	$(call say,CXX,$<)
	$(CXX) $(ALL_CPPFLAGS) -fPIC -Wall -Wextra $(WERROR) $(SANITIZERS) $(CFLAGS) -c -o $@ $<

# The second is the same program as a plug-in, which brings in CLBlast late, as pyclblast does.
$(BLAS_APP) $(BLAS_APP).so: $(BLAS_APP_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $(if $(filter %.so,$@),-shared,-rdynamic) $(call libs,clblast OpenCL) -lstdc++ -ldl

# For CLBlast's own tests to preload.
$(NO_BINARIES): $(call objects,test/support/blas_app/no_binaries.c)
	@mkdir -p $(@D)
	$(LINK) -shared $(call libs,OpenCL)
