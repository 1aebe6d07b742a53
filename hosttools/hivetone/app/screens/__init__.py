"""One module for each screen: its pages, and what its buttons do."""
