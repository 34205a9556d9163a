"""A certificate authority of the tests' own."""

import ssl

import trustme

AUTHORITY = trustme.CA()


def server_tls(name="127.0.0.1", wants_client=False):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    AUTHORITY.issue_cert(name).configure_cert(context)
    if wants_client:
        AUTHORITY.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def authority_file(folder):
    AUTHORITY.cert_pem.write_to_path(folder / "ca.pem")
    return folder / "ca.pem"


def certificate_file(folder, name="127.0.0.1"):
    """A certificate for `name`, with its key."""
    AUTHORITY.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(folder / f"{name}.pem")
    return folder / f"{name}.pem"
