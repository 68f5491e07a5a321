"""One module per command. `cli.root` lists them and imports only the one that is run."""
