"""An external source for Fanline: recommends posts whose text is like that of those a reader engaged with."""

import argparse
import json
import logging
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import numpy as np
import onnxruntime
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

MODEL_FILE = "onnx/model_quantized.onnx"
TOKENIZER_FILE = "tokenizer.json"
MOST_TOKENS = 256
# Every request compares with all of them. For many more, use a vector database.
MOST_POSTS = 50_000
LATEST_ENGAGED = 10
# Unrelated texts score about 0.
LEAST_SIMILARITY = 0.2

Vector = NDArray[np.float32]


class Model:
    def __init__(self, name: str) -> None:
        files = [MODEL_FILE, TOKENIZER_FILE]
        folder = Path(name if Path(name).is_dir() else snapshot_download(name, allow_patterns=files))
        self.tokenizer = Tokenizer.from_file(folder / TOKENIZER_FILE).compile()
        self.session = onnxruntime.InferenceSession(folder / MODEL_FILE)

    def embed(self, text: str) -> Vector:
        """Gives the mean of the tokens' vectors, scaled to length 1 so that a dot product is a cosine."""
        ids = np.array([self.tokenizer.encode(text, padding=None, truncation=Truncation(MOST_TOKENS)).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        wanted = {taken.name: inputs[taken.name] for taken in self.session.get_inputs()}
        mean: Vector = self.session.run(None, wanted)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


class Index:
    """The vectors of the latest posts, each in a row of one matrix."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.vectors: Vector = np.zeros((MOST_POSTS, len(model.embed(""))), np.float32)
        self.rows: OrderedDict[str, int] = OrderedDict()
        self.posts = [""] * MOST_POSTS
        self.free_rows = list(reversed(range(MOST_POSTS)))
        self.lock = threading.Lock()

    def put(self, post: str, text: str) -> None:
        """An empty text removes the post."""
        vector = self.model.embed(text) if text.strip() else None
        with self.lock:
            if post in self.rows:
                self.free(post)
            if vector is not None:
                if not self.free_rows:
                    self.free(next(iter(self.rows)))
                row = self.rows[post] = self.free_rows.pop()
                self.vectors[row], self.posts[row] = vector, post

    def free(self, post: str) -> None:
        row = self.rows.pop(post)
        self.vectors[row] = 0
        self.free_rows.append(row)

    def similar(self, engaged: list[str], limit: int) -> list[dict[str, str | float]]:
        with self.lock:
            rows = [self.rows[post] for post in engaged if post in self.rows]
            if not rows:
                return []
            # The nearest of them counts, since an average of two interests is like neither.
            scores = (self.vectors @ self.vectors[rows[:LATEST_ENGAGED]].T).max(axis=1)
            scores[rows] = 0
            best = (row for row in np.argsort(-scores)[:limit] if scores[row] >= LEAST_SIMILARITY)
            return [{"id": self.posts[row], "score": min(float(scores[row]), 1.0)} for row in best]


def follow_events(index: Index, url: str, key: str) -> None:
    """Keeps the index up to date with a Fanline server, for ever."""

    def get(path: str, **query: str | list[str]) -> dict[str, Any]:
        address = f"{url}/v1/{path}?{urlencode(query, doseq=True)}"
        with urlopen(Request(address, headers={"Authorization": f"Bearer {key}"}), timeout=60) as answer:
            return dict(json.load(answer))

    position: dict[str, str] = {}
    while True:
        try:
            events = get("events", types="post.*", wait="30s", limit="20", **position)
            changed = [event["post"] for event in events["items"]]
            posts = get("posts", id=changed)["items"] if changed else []
        except OSError as error:
            logging.getLogger(__name__).warning("cannot follow %s: %s", url, error)
            if isinstance(error, HTTPError) and error.code == 410:
                position = {}
            time.sleep(1)
            continue
        # Fanline would drop the others from the candidates, so they are not worth a row.
        texts = {post["id"]: post["text"] for post in posts if post["audience"]["to"] == "public"}
        for post in changed:
            index.put(post, texts.get(post, ""))
        position = {"after": events["cursor"]}


def handler_for(index: Index) -> Callable[..., BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps({"candidates": index.similar(asked["engaged"], asked["limit"])}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            """Logs only errors."""

    return Handler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2", help="a name on the hub, or a folder")
    parser.add_argument("--posts", type=Path, help="JSON Lines with id and text, oldest first, to start from")
    parser.add_argument("--port", type=int, default=7422)
    arguments = parser.parse_args()
    url, key = os.environ.get("FANLINE_URL"), os.environ.get("FANLINE_API_KEY")
    if not (url and key or arguments.posts):
        parser.error("set FANLINE_URL and FANLINE_API_KEY, or give --posts")

    index = Index(Model(arguments.model))
    if arguments.posts:
        with arguments.posts.open(encoding="utf-8") as lines:
            for post in map(json.loads, filter(str.strip, lines)):
                index.put(str(post["id"]), post.get("text") or "")
    if url and key:
        threading.Thread(target=follow_events, args=(index, url, key), daemon=True).start()
    with ThreadingHTTPServer(("127.0.0.1", arguments.port), handler_for(index)) as server:
        print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
