"""One recipe for each shipped model."""
