MAN_PAGES := $(patsubst docs/man/%.scd,$(BUILD)/%,$(wildcard docs/man/*.scd))

# Not part of `all`, so that only installing needs scdoc.
.PHONY: man
## man: build the manual pages
man: $(MAN_PAGES)

$(MAN_PAGES): $(BUILD)/%: docs/man/%.scd
	@mkdir -p $(@D) && rm -f $@
	$(call say,MAN,$@)
	scdoc <$< >$@
