"""What the report's page needs beyond the result."""

from base64 import b64encode
from typing import Any

from remits_cli import App
from remits_verify.commands.artifacts import download
from remits_verify.contract.verifications import Report
from remits_verify.render.reports import headline, marks, notices, outline, packet_line

MOST_IMAGE_BYTES = 50 << 20


def variables(app: App, result: dict[str, Any]) -> dict[str, Any]:
    report, screenshots, room, world = Report.model_validate(result), [], MOST_IMAGE_BYTES, app.world
    remarks = [f"{report.envelope_id}: {headline(report)}.", *notices(report)]
    for packet in reversed(report.packets):
        if not (packet.artifact and packet.artifact.media_type.startswith("image/")):
            continue
        if (room := room - packet.artifact.size) < 0:
            remarks.append(
                f"The screenshots up to {packet.packet_id} are left out for size. `verify artifact` saves them."
            )
            break
        content = b64encode(b"".join(download(app, report.envelope_id, packet.packet_id))).decode()
        screenshots.append(
            (content, packet.artifact.media_type, "; ".join([packet_line(packet), *marks(report, packet)]))
        )
    app.complete_world(world.to_json())
    return {"report": report, "remarks": remarks, "outline": outline(report), "screenshots": screenshots[::-1]}
