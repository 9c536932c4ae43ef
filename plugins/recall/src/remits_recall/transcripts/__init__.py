"""The conversations that coding agents keep on this machine. Nothing of them is sent anywhere."""
