"""The page, on a server that accepts only local requests and serves only the files that it made."""

import re
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr
import uvicorn
from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse

from maskwright import markup
from maskwright.playground import corpus, decoding, deidentify, rewrite
from maskwright.playground.answers import EveryAnswer
from maskwright.playground.listening import HOST
from maskwright.playground.session import MAX_UPLOAD_MB, Session

# Gradio has many more routes, some of which fetch from elsewhere.
_ROUTES = re.compile(
    r"/|/(?:config|theme\.css|favicon\.ico|manifest\.json)|/(?:assets|static|svelte)/.*"
    r"|/gradio_api/(?:info|app_id|upload|upload_progress|cancel|reset|run/predict|queue/(?:join|data)|heartbeat/\w+)"
)
_FILE = "/gradio_api/file="
_CONTENT_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


def page(session: Session) -> Any:
    with gr.Blocks(title="maskwright", analytics_enabled=False) as blocks:
        name = markup.escaped(Path(session.writer.model).name)
        gr.HTML(f"<h1>maskwright</h1><p>{name} writes on this machine, and your text stays on it.</p>", padding=False)
        tabs = {"Rewrite": rewrite.tab, "De-identify": deidentify.tab, "Fill": decoding.fill_tab, "Corpus": corpus.tab}
        if session.source_columns:
            tabs = {"Generate": decoding.generate_tab, **tabs}
        for title, tab in tabs.items():
            with gr.Tab(title):
                tab(session)
    return blocks


def serve(session: Session, listener: socket.socket, announce: Callable[[str], None]) -> None:
    port = listener.getsockname()[1]
    app = gr.mount_gradio_app(
        FastAPI(openapi_url=None),
        page(session),
        "/",
        server_name=HOST,
        server_port=port,
        theme=gr.themes.Default(primary_hue="blue", font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        css_paths=Path(__file__).with_name("style.css"),
        max_file_size=MAX_UPLOAD_MB << 20,
        footer_links=[],
        run_history=False,
        ssr_mode=False,
        enable_monitoring=False,
        mcp_server=False,
    )
    guarded = _Guard(EveryAnswer(app), {f"{host}:{port}" for host in (HOST, "localhost")}, session)
    config = uvicorn.Config(guarded, log_level="critical", ws="none", timeout_graceful_shutdown=1)
    announce(f"http://{HOST}:{port}")
    try:
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    finally:
        session.closed = True


class _Guard:
    def __init__(self, app: Callable[..., Awaitable[None]], hosts: set[str], session: Session) -> None:
        self._app, self._hosts, self._session = app, hosts, session

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def send_with_policy(message: Any) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _CONTENT_POLICY
            await send(message)

        admitted = scope["type"] == "lifespan" or self._admits(scope["path"], MutableHeaders(scope=scope))
        await (self._app if admitted else PlainTextResponse("Forbidden", 403))(scope, receive, send_with_policy)

    def _admits(self, path: str, headers: MutableHeaders) -> bool:
        """Returns whether to serve a request. The Host and Origin headers show if another site made it."""
        origin = headers.get("origin", "").removeprefix("http://")
        if headers.get("host") not in self._hosts or (origin and origin not in self._hosts):
            return False
        if path.startswith(_FILE):
            return path.removeprefix(_FILE) in self._session.downloads
        return bool(_ROUTES.fullmatch(path))
