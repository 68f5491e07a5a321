"""The servers: HTTP, Studio and MCP."""
