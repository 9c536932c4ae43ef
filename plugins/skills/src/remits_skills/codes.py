"""The error codes of the skills plugin."""

from remits_cli import ErrorCode, Exit


class SkillCode(ErrorCode):
    SKILL_EDITED = Exit.REFUSED, "Files of the skill are not as remits-cli wrote them, and would be overwritten."
    SKILL_OUTDATED = Exit.FAILED, "The skill is missing, or does not match the installed commands."
