"""One module for each host. `hosts.registry` takes the `HOST` of every one."""
