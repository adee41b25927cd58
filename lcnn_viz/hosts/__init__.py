"""Where a visit runs. A host has no rules of its own."""
