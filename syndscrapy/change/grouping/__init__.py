"""One row for each edit: folding together the entries of a change log that show the same thing."""
