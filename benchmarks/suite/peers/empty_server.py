"""The stack of `starcast serve`, with a `POST /predict` that reads its body and does nothing."""

import signal
import sys

from starlette.applications import Starlette
from starlette.routing import Route

from worker.serve.access import Access
from worker.serve.listener import listening
from worker.serve.replies import as_json


async def nothing(request):
    await request.body()
    return as_json({})


if __name__ == "__main__":
    app = Starlette(routes=[Route("/predict", nothing, methods=["POST"])])
    with listening(app, Access(), 0) as url:
        print(url, file=sys.stderr, flush=True)
        signal.pause()
