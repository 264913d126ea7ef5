"""Whom to trust as the broker, and how to prove who we are."""

import ssl
from pathlib import Path

from rtdetect.errors import InputError


def tls_context(ca: Path | None, certificate: Path | None, key: Path | None) -> ssl.SSLContext:
    """It checks the broker's certificate and name. Raises InputError for an unusable file."""
    try:
        context = ssl.create_default_context(cafile=ca)
    except OSError:
        raise InputError(f"mqtt.ca_file: cannot read {ca}. Name a PEM certificate.") from None
    if certificate:
        try:
            # With no password at all, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(certificate, key, password="")
        except OSError:
            raise InputError(
                f"mqtt.cert_file: cannot use {certificate}. Name a PEM certificate, and its "
                "unencrypted key as mqtt.key_file."
            ) from None
    return context
