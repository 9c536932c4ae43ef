"""The error codes of the recall plugin."""

from remits_cli import ErrorCode, Exit


class RecallCode(ErrorCode):
    NOTE_NOT_FOUND = Exit.BAD_INPUT, "This account and data mode have no such note."
    DOC_NOT_FOUND = Exit.BAD_INPUT, "This account and data mode have no such doc, or it has no such passage."
    DOC_UNREADABLE = Exit.FAILED, "Some files could not be read as docs. The others were added."
    DOC_IN_REPOSITORY = Exit.REFUSED, "The doc is a file of the repository, which only a landing changes."
    INDEX_BUSY = Exit.UNAVAILABLE, "The search index is being built already."
    NO_EMBEDDINGS = Exit.REFUSED, "The platform cannot search by meaning."
    TRANSCRIPT_NOT_FOUND = Exit.BAD_INPUT, "No transcript that you may read has this id or path, or several have."
    NOT_FOR_WORKERS = Exit.NOT_ALLOWED, "A worker may read no transcripts, and add no doc from outside its clone."
