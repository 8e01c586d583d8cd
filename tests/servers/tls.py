"""A throwaway certificate for the servers' secured ports."""

import secrets
from dataclasses import dataclass
from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization


@dataclass
class Credentials:
    authority: Path
    key_and_certificate: Path
    password: str


def make_credentials(folder):
    made = Credentials(folder / "ca.pem", folder / "server.pem", secrets.token_hex(8))
    authority = trustme.CA()
    authority.cert_pem.write_to_path(made.authority)
    certificate = authority.issue_cert("127.0.0.1")
    # Java reads only PKCS#8 keys.
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    made.key_and_certificate.write_bytes(pkcs8 + certificate.cert_chain_pems[0].bytes())
    return made
