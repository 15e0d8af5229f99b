"""Real servers and the real command, all on loopback."""

import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, cycle, islice
from pathlib import Path

import paho.mqtt.client as paho
import psycopg
import pytest

from advisor.synthetic.transponder import as_beast, broadcast

HOST = "127.0.0.1"
ADVISOR = [sys.executable, "-m", "advisor"]


# Each worker has its own ports, below those that the kernel hands out, so none is taken before it is used.
_FIRST_PORT = 12_000 + 500 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 32)
_PORTS = cycle(random.Random().sample(range(_FIRST_PORT, _FIRST_PORT + 500), 500))


def free_port():
    for port in islice(_PORTS, 500):
        with suppress(OSError), socket.create_server((HOST, port)):
            return port
    raise OSError("no free port")


def wait_for(condition, what, patience_s=60):
    """The patience only keeps a broken test from hanging; nothing here measures speed."""
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def missing(reason):
    """Skips a test that lacks something. Under CI it fails, since a skip there would hide a lost check."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    if path := shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin"):
        return path
    return missing(f"{name} is not installed")


@contextmanager
def running(command, **options):
    with subprocess.Popen([str(part) for part in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def advisor(*arguments, **options):
    return subprocess.run(
        [*ADVISOR, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options
    )


def payloads(messages, topic):
    return [m["payload"] for m in list(messages) if m["topic"].split("/")[2:3] == [topic]]


def read_jsonl(path):
    """The complete lines so far."""
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


class Mosquitto(AbstractContextManager):
    def __init__(self):
        self.port, self._process = free_port(), None
        self.url = f"mqtt://{HOST}:{self.port}"
        self._program = program("mosquitto")
        # Readable by the user that Mosquitto becomes when root starts it.
        self.folder = Path(tempfile.mkdtemp())
        self.folder.chmod(0o755)

    def start(self, settings="allow_anonymous true"):
        config = self.folder / "mosquitto.conf"
        config.write_text(f"listener {self.port} {HOST}\n{settings}\n")
        self._process = subprocess.Popen([self._program, "-c", config], stderr=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port), "Mosquitto")

    def freeze(self):
        """Its connections stay open, and nothing comes over them."""
        self._process.send_signal(signal.SIGSTOP)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(AbstractContextManager):
    def __init__(self):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self._bin = found[-1].parent if found else Path(program("initdb")).parent
        self.port, self.folder, self._databases = free_port(), Path(tempfile.mkdtemp()), count()
        # It refuses to run as root.
        self._as = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, "postgres")
        self._run("initdb", "--no-sync", "-U", "advisor", "-A", "trust", "-E", "UTF8")
        self.start()

    def _run(self, name, *arguments):
        command = [self._bin / name, "-D", self.folder, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as)

    def start(self):
        options = f"-h {HOST} -p {self.port} -k {self.folder} -F"
        self._run("pg_ctl", "-l", self.folder / "log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-m", "immediate", "stop")

    def new_database(self):
        name, server = f"test{next(self._databases)}", f"postgresql://advisor:s3cret@{HOST}:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Dump1090(AbstractContextManager):
    def __init__(self):
        self._json = tempfile.TemporaryDirectory()
        self.json = Path(self._json.name)
        self.ports = {name: free_port() for name in ("ri", "bi", "bo", "ro", "sbs")}
        command = [program("dump1090-mutability"), "--net-only", "--quiet", "--net-bind-address", HOST]
        command += [part for name, port in self.ports.items() for part in (f"--net-{name}-port", str(port))]
        command += ["--write-json", self.json]
        self._process = subprocess.Popen([*command, "--net-ro-interval", "0.05"], stdout=subprocess.DEVNULL)
        wait_for(lambda: all(map(is_listening, self.ports.values())), "dump1090")

    def connect(self, name):
        return socket.create_connection((HOST, self.ports[name]))

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()


@contextmanager
def subscriber(port, prepare=lambda client: None, topic="#"):
    """Gives a list that fills with every message, in the form of the JSON lines output."""
    messages, ready = [], threading.Event()

    def on_message(_client, _data, message):
        text = message.payload.decode()
        payload = json.loads(text) if text.startswith("{") else text
        messages.append(
            {"topic": message.topic, "payload": payload, "qos": message.qos, "retain": message.retain}
        )

    client = paho.Client(paho.CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe(topic, qos=1)
    client.on_subscribe = lambda *_: ready.set()
    client.on_message = on_message
    prepare(client)
    client.connect(HOST, port)
    client.loop_start()
    try:
        wait_for(ready.is_set, "the subscription")
        yield messages
    finally:
        client.disconnect()
        client.loop_stop()


@contextmanager
def sending(sock, timed_bytes):
    """Sends (seconds, bytes) pairs at their pace, from a thread."""
    stop = threading.Event()

    def send():
        started = time.monotonic()
        with suppress(OSError):
            for at_s, data in timed_bytes:
                if stop.wait(max(0, started + at_s - time.monotonic())):
                    return
                sock.sendall(data)

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield thread
    finally:
        stop.set()
        thread.join()
        sock.close()


@contextmanager
def web_server(folder):
    """Gives its URL."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((HOST, 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://{HOST}:{server.server_port}"
        finally:
            server.shutdown()


class Webhook(AbstractContextManager):
    """Takes notices as Apprise's `json://` sends them. It fails with `status`, or hangs until `is_awake`."""

    def __init__(self, token="hook"):
        self.notices, self.attempts, self.status = [], 0, 200
        self.is_awake = threading.Event()
        self.is_awake.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                hook.attempts += 1
                hook.is_awake.wait()
                status = hook.status
                if status == 200:
                    hook.notices.append(notice | {"at": time.time()})
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        self.url = f"json://{HOST}:{self._server.server_port}/{token}"
        threading.Thread(target=self._server.serve_forever, args=[0.05]).start()

    @property
    def titles(self):
        return [notice["title"] for notice in list(self.notices)]

    def __exit__(self, *_):
        self.is_awake.set()
        self._server.shutdown()
        self._server.server_close()


class Receiver(AbstractContextManager):
    """A Beast feed that plays reports, at their pace, to the daemon that connects."""

    def __init__(self):
        self._server, self._stack = socket.create_server((HOST, 0)), ExitStack()
        self._server.settimeout(90)
        self.url = f"beast://{HOST}:{self._server.getsockname()[1]}"

    def play(self, reports):
        frames = [(f.time_s - reports[0].time_s, as_beast(f)) for f in broadcast(reports)]
        self._sender = self._stack.enter_context(sending(self._server.accept()[0], frames))

    def wait_until_silent(self):
        self._sender.join()

    def hang_up(self):
        self._stack.close()

    def __exit__(self, *_):
        self._stack.close()
        self._server.close()
