"""One module for each screen: its page, and the parts of it that scripts load."""
