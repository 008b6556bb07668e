"""A benchmark of what a verification costs, on generated projects with slow suites."""
