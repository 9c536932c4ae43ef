from sqlalchemy import exists, select

from remits_cli import RemitsError
from remits_platform.contract import EXAMINE, Examination
from remits_platform.server.host.nodes import node_takes_tasks
from remits_platform.server.requests.call import Call
from remits_platform.server.requests.routes import Routes

routes = Routes()


@routes.serve(EXAMINE, slow=True)
def examine(call: Call, _: None) -> Examination:
    """Check the database, and name the server halves that are broken. A full or corrupt database is an error."""
    platform = call.platform
    if fault := platform.store_health.fault(rescan=True):
        raise RemitsError(fault.code, fault.message, fault.exit_code, fix=fault.fix)
    lacks_workers = platform.team and not call.db.scalar(select(exists().where(node_takes_tasks())))
    database = platform.database.engine.dialect.name
    return Examination(database=database, problems=platform.problems, lacks_workers=lacks_workers)
