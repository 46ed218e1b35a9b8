"""Reading users' files: seeds, cookies, proxies and schemas."""
