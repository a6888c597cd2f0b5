"""Makes sure that the browser gets the answer to every event.

Gradio sends its answers down one stream, and closes that when no event is waiting. After each new event, the browser
opens a stream unless it has one. So an event that comes while the word to close is on its way gets no answer. Here,
such an event is not acknowledged until the browser has let go of the old stream.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

_CLOSE = b'data: {"msg":"close_stream"'
_MOST_SECONDS = 2  # to wait for a browser


class EveryAnswer:
    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self._app, self._closing = app, asyncio.Lock()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def send_answer(message: Any) -> None:
            if not message.get("body", b"").startswith(_CLOSE):
                await send(message)
                return
            async with self._closing:
                await send(message)
                with suppress(TimeoutError):
                    await asyncio.wait_for(_disconnect(receive), _MOST_SECONDS)

        async def acknowledge(message: Any) -> None:
            async with self._closing:
                await send(message)

        senders = {"/gradio_api/queue/data": send_answer, "/gradio_api/queue/join": acknowledge}
        await self._app(scope, receive, senders.get(scope.get("path"), send))


async def _disconnect(receive: Any) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
