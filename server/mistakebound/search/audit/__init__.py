"""An audit: the best-response search under a deadline, with a report of what it proved."""
