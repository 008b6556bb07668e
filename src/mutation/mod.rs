//! Breaks, and the runs that show whether the tests notice them.
