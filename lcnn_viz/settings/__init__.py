"""What a student can set, as frozen objects that round-trip through a link."""
