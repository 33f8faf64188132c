"""One house adversary in each file."""
