"""Data that pages load when they need it. It travels in scripts, because file:// allows no fetch."""

import gzip
import json
import re
from base64 import b64encode
from hashlib import sha256
from typing import Any

from lcnn_viz.hosts.site.folder import SUPPORT

LONG_TEXT = re.compile(r'"([\w+/=:;,]{4000,})"')  # A packed table or picture.


class Store:
    """Files are named by their contents. So a browser can keep them, and a shared table is stored once."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.parts: dict[str, list[str]] = {}  # For each address of data, all the files that make it up.

    def add(self, data: Any) -> str:
        """The address at which web/store.js finds this data."""
        tables: list[str] = []

        def set_aside(found: re.Match[str]) -> str:
            tables.append(self.add_bytes(found[1].encode()))
            return json.dumps({"stored": tables[-1]})

        text = LONG_TEXT.sub(set_aside, json.dumps(data, separators=(",", ":")))
        address = self.add_bytes(json.dumps({"data": text, "tables": tables}).encode())
        self.parts[address] = [address, *dict.fromkeys(tables)]
        return address

    def add_bytes(self, content: bytes) -> str:
        if (file := f"{SUPPORT}/{sha256(content).hexdigest()[:16]}.js") not in self.files:
            packed = b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()
            self.files[file] = f'document.currentScript.packed = "{packed}";'
        return file
