"""Every wire and stored layout. The firmware's `formats/` headers are rendered from these."""
