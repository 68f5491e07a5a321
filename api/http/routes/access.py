from api.http.dependencies import CurrentContext
from api.http.routing import new_router
from service.admin.access import who_am_i
from stilltrue.contract import Identity

router = new_router("access")


@router.get("/me")
def get_identity(context: CurrentContext) -> Identity:
    """The caller and their workspaces. The header `Stilltrue-Workspace` chooses among those, on any route."""
    return who_am_i(context)
