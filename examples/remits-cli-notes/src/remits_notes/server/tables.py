from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import Table


class Note(Table):
    __tablename__ = "notes_notes"
    id: Mapped[int] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), index=True)
    data_mode: Mapped[str]
    text: Mapped[str]
