"""Files of any size, in chunks. Unlike blobs they are business data, so they belong to a data lane too."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import insert, select, update

from remits_cli import DataMode
from remits_cli.transfers import CHUNK_BYTES, MISSING_FILES, PUT_FILES, READ_FILE, Digests, Parcel, Piece, Place
from remits_platform.codes import PlatformCode
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction, batches
from remits_platform.server.routing import Routes
from remits_platform.server.tables import Chunk, File

routes = Routes()


class Shelf(NamedTuple):
    """The files of one account and data lane."""

    account_id: int
    data_mode: DataMode

    @classmethod
    def of(cls, call: Call) -> "Shelf":
        return cls(call.execution_account_id, call.world.data_mode)

    def missing(self, db: Transaction, digests: Iterable[str], table: type[File | Chunk] = File) -> set[str]:
        wanted, query = set(digests), select(table.digest).filter_by(**self._asdict())
        return wanted - {each for some in batches(wanted) for each in db.scalars(query.where(table.digest.in_(some)))}

    def read(self, db: Transaction, digest: str, offset: int) -> Piece:
        """From the offset to the end of its chunk. Past the end of the file, nothing."""
        file = db.get(File, (*self, digest))
        if file is None:
            raise PlatformCode.FILE_NOT_STORED(f"This account has no file {digest} in the {self.data_mode} lane.")
        position, within = divmod(offset, CHUNK_BYTES)
        content = self.chunk(db, file.chunks[position])[within:] if offset < file.size else b""
        return Piece.model_construct(content=content, size=file.size)

    def chunk(self, db: Transaction, digest: str) -> bytes:
        return db.scalar(select(Chunk.content).filter_by(**self._asdict(), digest=digest)) or b""

    def add(self, db: Transaction, table: type[File | Chunk], rows: dict[str, dict[str, object]]) -> None:
        db.lock(f"files:{self.account_id}")
        if new := self.missing(db, rows, table):
            db.execute(insert(table), [{**self._asdict(), "digest": digest, **rows[digest]} for digest in new])


@routes.serve(MISSING_FILES)
def missing_files(call: Call, asked: Digests) -> Digests:
    """Which of these files are not stored."""
    missing = Shelf.of(call).missing(call.db, asked.digests)
    return Digests(digests=[digest for digest in asked.digests if digest in missing])


@routes.serve(PUT_FILES, keep_answer=False, routine=True)
def put_files(call: Call, parcel: Parcel) -> Digests:
    """Store chunks, and the files that they complete. A file exists only once its content has matched its digest."""
    shelf, chunks = Shelf.of(call), {hashlib.sha256(chunk).hexdigest(): chunk for chunk in parcel.chunks}
    with call.platform.database.read() as db:

        def checked_size(digest: str, parts: Sequence[str]) -> int:
            whole, size = hashlib.sha256(), 0
            for position, part in enumerate(parts):
                whole.update(chunk := chunks.get(part) or shelf.chunk(db, part))
                if size != position * CHUNK_BYTES or not 0 < len(chunk) <= CHUNK_BYTES:
                    raise PlatformCode.FILE_NOT_STORED(f"Chunk {position} of {digest} is absent or of the wrong size.")
                size += len(chunk)
            if whole.hexdigest() != digest:
                raise PlatformCode.FILE_NOT_STORED(
                    f"The content sent for {digest} has another digest.", fix="If the file was changing, try again."
                )
            return size

        sizes = {digest: checked_size(digest, parts) for digest, parts in parcel.files.items()}
    shelf.add(call.db, Chunk, {digest: {"content": chunk} for digest, chunk in chunks.items()})
    shelf.add(call.db, File, {digest: {"size": size, "chunks": parcel.files[digest]} for digest, size in sizes.items()})
    for some in batches({part for parts in parcel.files.values() for part in parts}):
        call.db.execute(
            update(Chunk).filter_by(**shelf._asdict()).where(Chunk.digest.in_(some)).values(loose_since=None)
        )
    return Digests(digests=list(sizes))


@routes.serve(READ_FILE)
def read_file(call: Call, place: Place) -> Piece:
    """A piece of a file."""
    return Shelf.of(call).read(call.db, place.digest, place.offset)
