"""The ccd and HQ messages, shared by clients and servers."""
