"""The control plane: REST, server-sent events, MCP and the dashboard, all over `runtime.service`."""
