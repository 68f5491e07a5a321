"""Tables and transactions of reviewed memory."""
