"""Files from the Hugging Face hub, pinned by checksum. `fetch` is our only request to another computer."""

from collections.abc import Generator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from lcnn_viz.core.errors import InputError

PIECE_BYTES = 2_000_000


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    commit: str
    checksum: str

    def path(self) -> Path | None:
        """Where it is in the user's cache, if it has been fetched."""
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repository, self.name, revision=self.commit)
        return Path(found) if isinstance(found, str) else None

    def checked_path(self) -> Generator[float, None, Path | None]:
        """None if it is missing or damaged. It yields the share that is checked, so others need not wait."""
        if not (path := self.path()):
            return None
        digest, size = sha256(), path.stat().st_size
        with path.open("rb") as file:
            while piece := file.read(PIECE_BYTES):
                digest.update(piece)
                yield file.tell() / size
        return path if digest.hexdigest() == self.checksum else None

    def read(self) -> bytes | None:
        """None if it is missing or damaged."""
        path = self.path()
        return data if path and sha256(data := path.read_bytes()).hexdigest() == self.checksum else None

    def fetch(self) -> None:
        """Download it with a progress bar, unless a good copy is there."""
        from huggingface_hub import hf_hub_download

        if self.read():
            return
        subject, damaged = f"{self.name} of {self.repository}", self.path() is not None
        try:
            hf_hub_download(
                self.repository, self.name, revision=self.commit, force_download=damaged, token=False
            )
        except Exception as error:  # The hub's errors, its HTTP client's and the disk's share no other base.
            raise InputError(f"Could not fetch {subject} from the Hugging Face hub. {error}") from error
        if not self.read():
            raise InputError(
                f"The download of {subject} has the wrong checksum, so it is not used. Try again."
            )
