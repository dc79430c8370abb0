"""Real processes on a real object store. `cargo xtask ci bucket` runs these."""
