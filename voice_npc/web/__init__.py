"""The page: visiting a local world from a browser, and operating NPCs."""
