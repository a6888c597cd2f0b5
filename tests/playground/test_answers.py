import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

from gradio.server_messages import CloseStreamMessage

from maskwright.playground.answers import EveryAnswer

CLOSE = f"data: {json.dumps(CloseStreamMessage().model_dump(), separators=(',', ':'))}\n\n".encode()


def order_of_arrival(last_answer):
    """An event comes just after the stream's last answer, and the browser lets go of the stream a little later."""
    order = []

    async def gradio(scope, receive, send):
        await send({"type": "http.response.body", "body": last_answer if "data" in scope["path"] else b"joined"})

    async def send(message):
        order.append(message["body"])

    async def receive():
        await asyncio.sleep(0.01)
        order.append("let go")
        return {"type": "http.disconnect"}

    async def run():
        app = EveryAnswer(gradio)
        await asyncio.gather(*(app({"path": f"/gradio_api/queue/{own}"}, receive, send) for own in ("data", "join")))

    with ThreadPoolExecutor() as pool:  # Playwright may have a loop of its own on this thread
        pool.submit(asyncio.run, run()).result()
    return order


def test_an_event_is_acknowledged_only_when_the_browser_knows_that_its_stream_is_closed():
    assert order_of_arrival(CLOSE) == [CLOSE, "let go", b"joined"]


def test_an_open_stream_holds_no_event_back():
    assert order_of_arrival(b"data: {}\n\n") == [b"data: {}\n\n", b"joined"]
