"""HQ over HTTP: the routes that take posts, the read API and the pages."""
