"""One module for each group of commands. Each imports its output module only when it runs."""
