"""Small recordings and the metadata that field recorders put in them."""

import struct

import av
import numpy as np
import soundfile


def sound(seconds=3.0, rate=16000, seed=0):
    """Return a hum over noise, at another pitch and level in every second."""
    rng = np.random.default_rng(seed)
    count = round(seconds * rate)
    second = np.arange(count) // rate
    pitch_hz = rng.uniform(150, 900, int(seconds) + 1)[second]
    level = rng.uniform(0.05, 0.2, int(seconds) + 1)[second]
    return level * np.sin(2 * np.pi * pitch_hz * np.arange(count) / rate) + rng.normal(
        0, 0.01, count
    )


def record(path, seconds=3.0, rate=16000, seed=0, samples=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = sound(seconds, rate, seed) if samples is None else samples
    soundfile.write(path, samples, rate, **options)
    return path


def encode(path, codec, samples, rate=16000, *, video=False, delay_s=0, tags=None):
    """Write a file as a phone would. In a video, the sound starts `delay_s` after the picture."""
    options = {"movflags": "use_metadata_tags"} if tags and path.suffix == ".mp4" else {}
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate, layout="mono") if codec else None
        if video:
            pictures = container.add_stream("mpeg4", 1, width=16, height=16)
            for _ in range(len(samples) // rate):
                black = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
                container.mux(pictures.encode(black))
            container.mux(pictures.encode(None))
        if stream:
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts = rate, round(delay_s * rate)
            container.mux(stream.encode(frame) + stream.encode(None))
    return path


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)


def add_chunk(path, name, content):
    body = path.read_bytes()[8:] + chunk(name, content)
    path.write_bytes(chunk(b"RIFF", body))
    return path


def stamp_as_audiomoth(path, stamp):
    comment = f"Recorded at {stamp} by AudioMoth 0123456789ABCDEF at medium gain.\0\0"
    return add_chunk(path, b"LIST", b"INFO" + chunk(b"ICMT", comment.encode()))


def stamp_with_guano(path, stamp):
    return add_chunk(path, b"guan", f"GUANO|Version: 1.0\nTimestamp:  {stamp}\nTE: 1".encode())
