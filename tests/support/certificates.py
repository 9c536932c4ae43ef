import subprocess


def self_signed(openssl, folder, *, is_authority=True):
    """The files of a certificate for 127.0.0.1, and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    usage = ["-addext", "keyUsage=digitalSignature,keyCertSign"]
    usage += [] if is_authority else ["-addext", "basicConstraints=CA:FALSE"]
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key]
    subprocess.run(
        [openssl, "req", "-x509", *new_key, "-out", certificate, *names, *usage], check=True, capture_output=True
    )
    return certificate, key
