"""Calling tools, and the URLs that tokens open."""

import json

import httpx


def call(cli, tool, *flags, **given):
    return cli("tool", "--name", tool, "--input", json.dumps(given), *flags)


def use(cli, tool, *flags, **given):
    """What a tool that must succeed answers."""
    return cli.ok("tool", "--name", tool, "--input", json.dumps(given), *flags)["result"]


def url_of(cli, path, *flags):
    return cli.ok("token", "--path", path, *flags)["url"]


def post(url, **parts):
    return httpx.post(url, trust_env=False, timeout=60, **parts)


def get(url):
    return httpx.get(url, trust_env=False, timeout=60)


def refusal_in(response):
    return response.status_code, response.json()["error"]["code"]
