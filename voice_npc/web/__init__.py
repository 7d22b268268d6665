"""The page: visit the local world from a browser, and operate running NPCs."""
