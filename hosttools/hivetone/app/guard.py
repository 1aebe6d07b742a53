"""Only pages that the app itself served may use it.

It listens on the loopback interface, but any site that is open in the user's browser can send
requests there, or point a host name of its own at 127.0.0.1.
"""

from flask import Flask, Response, abort, request

_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'self'"
)


def guard(app: Flask) -> None:
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)


def _refuse_other_sites() -> None:
    own = f"http://{request.host}"
    headers = request.headers
    if (
        headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
        or headers.get("Origin", own) != own
        or not headers.get("Referer", f"{own}/").startswith(f"{own}/")
    ):
        abort(403, f"Other sites may not use hivetone. Type {own} into the address bar.")


def _add_headers(response: Response) -> Response:
    response.headers.update(
        {
            "Content-Security-Policy": _POLICY,
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
    )
    response.headers.setdefault("Cache-Control", "no-store")
    return response
