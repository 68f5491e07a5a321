"""One module per command. `api.cli.root` lists them and imports only the one that is run."""
