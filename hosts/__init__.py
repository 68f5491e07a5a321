"""Where agents keep memory: discovery, which opens no document, and reads that the caller has authorised."""
