"""How often each rule finds the known number of groups."""
