from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import Serial, Table, now


class Mailbox(Table):
    """A name that a user has registered. It is the latest of their sessions that gets its mail."""

    __tablename__ = "mailboxes"
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    data_mode: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    holder: Mapped[str] = mapped_column(index=True)
    roles: Mapped[list[str]]
    used_at: Mapped[datetime] = mapped_column(index=True)


class Letter(Table):
    __tablename__ = "mail_messages"
    __table_args__ = (Index(None, "account_id", "data_mode", "sent_at"), {"sqlite_autoincrement": True})
    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    thread_id: Mapped[int] = mapped_column(Serial, index=True)
    """The id of its thread's first message."""
    sender: Mapped[str]
    author: Mapped[str]
    to: Mapped[list[str]]
    subject: Mapped[str]
    body: Mapped[str]
    sent_at: Mapped[datetime] = mapped_column(default=now, index=True)


class LetterCopy(Table):
    """A message in one recipient's inbox."""

    __tablename__ = "mail_recipients"
    __table_args__ = (Index(None, "account_id", "data_mode", "address", "unread", "message_id"),)
    message_id: Mapped[int] = mapped_column(
        Serial, ForeignKey("mail_messages.id", ondelete="CASCADE"), primary_key=True
    )
    address: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    unread: Mapped[bool] = mapped_column(default=True)
