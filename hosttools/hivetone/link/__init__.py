"""The serial link to sensors: ports, framing, requests, and several sensors at once."""
