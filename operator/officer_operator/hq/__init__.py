"""The bundled HQ: a store for transcripts, and pages to watch them on."""
