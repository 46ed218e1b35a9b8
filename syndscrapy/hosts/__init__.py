"""What is known of a host: its robots.txt, cookies, proxy routes and URL families."""
