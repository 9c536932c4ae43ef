from datetime import datetime, time

from remits_cli import App, DataMode, Effect, ErrorCode, Exit


class PolicyCode(ErrorCode):
    OUTSIDE_OFFICE_HOURS = Exit.REFUSED, "Prod is not written at this time of day."


def is_within(window: str, moment: time) -> bool:
    """A window such as 22:00-06:00 runs over midnight. One that does not parse raises, which refuses the write too."""
    opens, closes = (time.fromisoformat(end.strip().zfill(5)) for end in window.split("-"))
    return opens <= moment < closes if opens <= closes else not closes <= moment < opens


def check(app: App) -> None:
    window = app.home.read("config.json").get("officeHours")
    if not window:
        return
    writes_prod = app.effect is Effect.PROD_WRITE or (not app.traits.local and app.world.data_mode is DataMode.PROD)
    if writes_prod and not is_within(window, datetime.now().time()):
        raise PolicyCode.OUTSIDE_OFFICE_HOURS(f"Prod is written only during {window}.", fix="Try again then.")
