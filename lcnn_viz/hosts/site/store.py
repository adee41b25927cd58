"""Data that pages load when they need it. It travels in scripts, because file:// allows no fetch."""

import gzip
import json
import re
from base64 import b64encode
from hashlib import sha256
from string import Template
from typing import Any

from lcnn_viz.hosts.site.folder import SUPPORT
from lcnn_viz.hosts.site.rendering import WEB

LONG_TEXT = re.compile(r'"[\w+/=:;,]{4000,}"')  # A packed table or picture.
WRAPPER = Template((WEB / "stored.txt").read_text(encoding="utf-8"))


class Store:
    """Files hold gzipped JSON and are named by it, so a table that many scenes show is kept once."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}

    def add(self, data: Any) -> str:
        """The name under which web/store.js finds this data."""
        tables: list[str] = []

        def set_aside(found: re.Match[str]) -> str:
            tables.append(self._keep(found[0]))
            return json.dumps({"stored": tables[-1]})

        text = LONG_TEXT.sub(set_aside, json.dumps(data, separators=(",", ":")))
        return self._keep(f'{{"data":{text},"tables":{json.dumps(tables)}}}')

    def _keep(self, literal: str) -> str:
        name = sha256(literal.encode()).hexdigest()[:16]
        if (file := f"{SUPPORT}/{name}.js") not in self.files:
            packed = b64encode(gzip.compress(literal.encode(), compresslevel=6, mtime=0)).decode()
            self.files[file] = WRAPPER.substitute(name=name, packed=packed)
        return name
