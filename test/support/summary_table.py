"""Reads the table of `paramctl run --summary`."""

import collections
import re

Row = collections.namedtuple("Row", "library outcome count saved detail subjects")


def read_summary(errors):
    heading, *lines = errors.partition("paramctl: summary:\n")[2].splitlines()
    outcome, saved, detail = (heading.index(word) for word in ["OUTCOME", "  DETAIL", "DETAIL"])
    rows = []
    for line in lines:
        if line.startswith("paramctl: "):
            break
        what, count, time = re.split("  +", line[outcome:saved])
        count, text = int(count.replace(",", "")), line[detail:].strip()
        if what:
            rows.append(Row(line[:outcome].strip(), what, count, time, text, {}))
        else:
            rows[-1].subjects[text] = count
    return rows
