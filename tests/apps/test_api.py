import asyncio
import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import openai
import pytest
import requests
from support import ROOT, TASK, ids
from support.server import app_for, running
from transformers import pipeline

import crskit
from crskit.apps.commands.talk import serve
from crskit.apps.commands.train import add_items
from crskit.apps.server.api import create_app
from crskit.apps.server.batching import Batcher
from crskit.apps.server.guards import Access
from crskit.apps.server.live import LiveAssistant
from crskit.apps.server.scope import scoped

JACKET = "a rain jacket under $80"


@pytest.fixture(scope="module")
def url(shop):
    with running(app_for(shop, origins=("https://shop.example",))) as address:
        yield address


def ask(url, messages=JACKET, headers=None, **options):
    return requests.post(f"{url}/v1/recommend", json={"messages": messages, **options}, headers=headers)


def test_it_returns_the_pipelines_result(url, shop):
    options = {"top_k": 3, "where": {"in_stock": True}, "exclude": ["OF101"]}
    assert ask(url, **options).json() == shop(JACKET, **options)
    assert requests.get(f"{url}/health").json() == {"status": "ok"}
    assert "/v1/recommend" in requests.get(f"{url}/openapi.json").json()["paths"]
    assert requests.get(f"{url}/v1/catalog").json()["columns"]["price"] == {"type": "number", "unit": "USD"}
    assert ask(url, "half an emoji \ud83d, and a kayak").status_code == 200


def test_the_openai_client_chats_and_streams(url, shop):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0)
    (model,) = client.models.list()
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": JACKET}]
    reply = client.chat.completions.create(model=model.id, messages=messages, temperature=0.5).choices[0].message
    assert reply.content == shop(JACKET)["response"]
    messages += [reply, {"role": "assistant", "content": ""}]
    messages += [{"role": "user", "content": [{"type": "text", "text": "how much is it?"}]}]
    with client.chat.completions.stream(
        model="any", messages=messages, stream_options={"include_usage": True}
    ) as stream:
        final = stream.get_final_completion()
    assert final.choices[0].message.content == "“Squall Shell” costs $64." and final.usage.completion_tokens == 4
    with pytest.raises(openai.BadRequestError, match="4,000"):
        client.chat.completions.create(model="any", messages=[{"role": "user", "content": "x" * 5000}])


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 422),
        (b"\xff\xfe\x00", 400),
        (b"[" * 200_000, 400),
        (b'{"messages": "hi", "top_k": NaN}', 422),
        (b'{"messages": "hi", "top_k": 1000000}', 422),
        (b'{"messages": "hi", "topk": 1}', 422),
        (b'{"messages": []}', 400),
        (b'{"messages": [{"role": ["user"], "content": "hi"}]}', 400),
        (b'{"messages": "hi", "where": {"cost": 1}}', 400),
        (b'{"messages": "hi", "where": {"price": {"lt": 1' + b"0" * 400 + b"}}}", 400),
        (json.dumps({"messages": [{"role": "user", "content": "hi"}] * 201}).encode(), 400),
        (b" " * 1_000_001, 413),
        ([b" " * 600_000] * 2, 413),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_gets_a_4xx_with_its_cause(url, body, status):
    data = iter(body) if isinstance(body, list) else body
    response = requests.post(f"{url}/v1/recommend", data=data, headers={"Content-Type": "application/json"})
    assert response.status_code == status and 0 < len(response.json()["error"]["message"]) < 300


def test_other_origins_and_names_are_refused_unless_listed(url):
    for headers in ({"Origin": "https://other.example"}, {"Origin": "null"}, {"Host": "other.example"}):
        assert ask(url, headers=headers).status_code == 403
    assert ask(url, headers={"Origin": url}).ok
    listed = ask(url, headers={"Origin": "https://shop.example"})
    assert listed.ok and listed.headers["Access-Control-Allow-Origin"] == "https://shop.example"


def test_a_key_guards_all_but_the_health_check(shop):
    with running(app_for(shop, api_key="sesame")) as url:
        assert [ask(url, headers={"Authorization": f"Bearer {key}"}).status_code for key in ("sesame", "é")] == [
            200,
            401,
        ]
        codes = [requests.get(url + path).status_code for path in ("/health", "/v1/models", "/v1/catalog", "/")]
        assert codes == [200, 401, 401, 401]


def test_an_open_address_needs_a_key_and_a_busy_port_is_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(crskit.InputError, match="is in use"):
        serve(port=taken.getsockname()[1])
    monkeypatch.setattr("crskit.apps.server.running.check_port", lambda *_: pytest.fail("it went on to bind"))
    with pytest.raises(crskit.InputError, match="--api-key"):
        serve(host="0.0.0.0")


def test_a_failure_is_logged_without_the_message(caplog):
    def fail(conversations, **_):
        raise RuntimeError(conversations)

    live = LiveAssistant(lambda: list)
    live.current = fail
    with running(create_app(live, Access())) as url:
        response = ask(url, "my secret")
    assert response.status_code == 500 and "RuntimeError" in caplog.text and "secret" not in caplog.text + response.text


def test_the_operators_filter_and_hidden_columns_hold(shop):
    whole = shop.tokenizer.catalog
    dear = [item for item in range(len(whole)) if whole.numbers["price"][item] >= 100]
    brands = {brand for cell in whole.facts["brand"] for brand in cell} - {"Orange"}
    secrets = [*brands, "weight", *(whole.titles[item] for item in dear)]
    with running(
        app_for(scoped(shop.assistant, {"price": {"lt": 100}, "weight": {"gt": 0}}, ["Brand", "weight"]))
    ) as url:
        offer = {"role": "assistant", "content": "This one?", "items": [whole.ids[dear[0]]]}
        attempts = [
            ask(url, "the most expensive thing", where={"price": {"gte": 100}}),
            ask(url, "anything", candidates=[whole.ids[item] for item in dear]),
            ask(url, "something similar", history=[whole.ids[item] for item in dear], top_k=100),
            ask(url, f"tell me about @{whole.ids[dear[0]]}"),
            ask(url, [offer, {"role": "user", "content": "what is it made of?"}]),
            ask(url, "who makes the Squall Shell, and how heavy is it?"),
            ask(url, "recommend something"),
            requests.get(f"{url}/v1/catalog"),
        ]
        for response in attempts:
            assert response.ok and not [secret for secret in secrets if secret in response.text]
        assert ask(url, where={"brand": "Tarnwick"}).status_code == 400
        assert not ask(url, "anything by Tarnwick").json()["state"]["constraints"]
    with pytest.raises(crskit.InputError, match="no column 'bran'"):
        scoped(shop.assistant, {}, ["bran"])


def test_waiting_requests_share_a_batch_and_not_a_fault(shop):
    gate, sizes = threading.Event(), []

    def recommend(conversations, **options):
        gate.wait()
        sizes.append(len(conversations))
        if any(messages[0]["content"] == "bad" for messages in conversations):
            raise crskit.InputError("bad")
        return shop(conversations, **options)

    async def together(texts):
        batcher = Batcher(SimpleNamespace(current=recommend))
        gate.clear()
        calls = [asyncio.ensure_future(batcher.recommend([{"role": "user", "content": text}])) for text in texts]
        await asyncio.sleep(0)
        gate.set()
        return await asyncio.gather(*calls, return_exceptions=True)

    texts = ["a tent", "a jacket", "something blue", "something red"]
    assert list(map(ids, asyncio.run(together(texts)))) == [ids(shop(text)) for text in texts] and len(sizes) <= 2
    *good, bad = asyncio.run(together([*texts, "bad"]))
    assert isinstance(bad, crskit.InputError) and all(isinstance(result, dict) for result in good)


def test_overload_gets_a_503(shop, monkeypatch):
    monkeypatch.setattr("crskit.apps.server.batching.MAX_WAITING", 1)
    gate, live = threading.Event(), LiveAssistant(lambda: shop)
    live.current = lambda *args, **options: gate.wait() and shop(*args, **options)
    with running(create_app(live, Access())) as url, ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(ask, url) for _ in range(3)]
        while not any(call.done() for call in calls):
            time.sleep(0.01)
        gate.set()
        responses = sorted((call.result() for call in calls), key=lambda response: response.status_code)
    assert (responses[0].status_code, responses[-1].status_code) == (200, 503) and responses[-1].headers["Retry-After"]


def test_a_damaged_save_leaves_the_earlier_checkpoint_in_service(shop_folder, tmp_path):
    folder = shutil.copytree(shop_folder, tmp_path / "shop")
    live = LiveAssistant(lambda: pipeline(TASK, model=str(folder)), [folder])
    before = live.current
    (folder / "catalog.json").write_text("{}")
    live.refresh()
    assert live.current is before


def test_the_command_with_workers_picks_up_new_prices_without_dropping_a_request(shop_folder, tmp_path):
    folder = shutil.copytree(shop_folder, tmp_path / "shop")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--model", str(folder), "--port", str(port), "--workers", "2", "--where", '{"in_stock": true}']
    command = [sys.executable, "-m", "crskit", "serve", *options]
    url, question = f"http://127.0.0.1:{port}", "how much is the Squall Shell?"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            while server.poll() is None:
                try:
                    assert "$64" in ask(url, question).json()["response"]
                    break
                except requests.ConnectionError:
                    time.sleep(0.2)
            (tmp_path / "today.csv").write_text("id,price\nOF102,$59.00\n")
            add_items(str(folder), tmp_path / "today.csv", folder, update=True, overwrite=True)
            replies = (time.sleep(0.05) or ask(url, question).json()["response"] for _ in range(2000))
            assert any("$59" in reply for reply in replies)
        finally:
            server.terminate()
        assert "Squall" not in server.stderr.read()


def test_reading_is_bounded_and_the_chat_api_passes_over_what_it_cannot_read(url):
    heavy = [{"role": "user", "content": "a.b?c," * 600}] * 25
    refusal = ask(url, heavy)
    assert refusal.status_code == 400 and refusal.json()["error"]["code"] == "context_length_exceeded"
    spoilt = [{"role": "user", "content": c} for c in ("x" * 5000, " ", [{"type": "image_url", "image_url": {}}])]
    messages = [*heavy, *spoilt, {"role": "user", "content": JACKET}]
    reply = requests.post(f"{url}/v1/chat/completions", json={"messages": messages})
    assert "Squall Shell" in reply.json()["choices"][0]["message"]["content"]


def test_an_endless_number_gets_an_ordinary_reply(url):
    response = ask(url, "a jacket under $" + "9" * 400)
    assert response.ok and "Infinity" not in response.text


def test_a_request_whose_client_has_gone_is_dropped(shop):
    gate, asked, live = threading.Event(), [], LiveAssistant(lambda: shop)
    live.current = lambda chats, **options: asked.extend(chats) or (gate.wait() and shop(chats, **options))
    with running(create_app(live, Access())) as url, ThreadPoolExecutor(1) as pool:
        first = pool.submit(ask, url)
        while not asked:
            time.sleep(0.01)
        with pytest.raises(requests.Timeout):
            requests.post(f"{url}/v1/recommend", json={"messages": "abandoned"}, timeout=0.3)
        # Once this is answered, the server has seen that connection close.
        requests.get(f"{url}/health")
        gate.set()
        assert first.result().ok and ask(url).ok
    assert "abandoned" not in str(asked)


def test_an_item_outside_the_operators_filter_is_as_an_unknown_id(shop):
    served = scoped(shop.assistant, {"price": {"lt": 100}}, [])
    outside, unknown = (served(f"I liked @{item_id}") for item_id in ("OF101", "OF999"))
    assert not outside["mentions"] and ids(outside) == ids(unknown)


def test_a_folder_that_a_shell_or_a_mount_holds_has_the_new_checkpoint(shop_folder, tmp_path):
    folder = shutil.copytree(shop_folder, tmp_path / "shop")
    before = folder.stat().st_ino
    (tmp_path / "today.csv").write_text("id,price\nOF102,$59.00\n")
    add_items(str(folder), tmp_path / "today.csv", folder, update=True, overwrite=True)
    assert folder.stat().st_ino == before
    assert "$59" in crskit.Assistant.from_pretrained(folder)("how much is the Squall Shell?")["response"]


def test_the_server_outlives_its_files_and_stops_while_an_upload_stalls(tmp_path):
    folder = shutil.copytree(ROOT / "tests/saved/v2/apcr", tmp_path / "model")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command, url = (
        [sys.executable, "-m", "crskit", "serve", "--model", ".", "--port", str(port)],
        f"http://127.0.0.1:{port}",
    )
    with subprocess.Popen(command, cwd=folder) as server:
        try:
            while server.poll() is None and (probe := socket.socket()).connect_ex(("127.0.0.1", port)):
                probe.close()
                time.sleep(0.2)
            probe.sendall(b"POST /v1/recommend HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
            for file in folder.iterdir():
                file.write_bytes(b"")
            assert ask(url, "I loved Alien").json()["recommendations"]
            server.terminate()
            server.wait(60)
        finally:
            server.kill()
