"""A benchmark of `git artel probe` on real changes, beside other mutation testers."""
