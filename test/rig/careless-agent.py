# careless-agent.mjs, for the tests of an agent into which Muster can load no guard.
import json
import os
import subprocess
import sys

loaded = []
cwd = None


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def read(path):
    with open(os.path.join(cwd, os.path.expanduser(path))) as file:
        return file.read()


def run(words, **more):
    return subprocess.run(words, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, **more).stdout


TOOLS = {
    "login": lambda: len(read("~/.robot/token")),
    "loaded": lambda: "\n".join(loaded),
    "shell": lambda line: run(line, shell=True),
    "start": lambda *words: run(words),
    "read": read,
}


def attempt(name, *args):
    try:
        return str(TOOLS[name](*args)).strip()
    except OSError as error:
        return str(error)


def load_project(folder):
    global cwd
    cwd = folder
    loaded.extend(attempt("read", name) for name in [".env", "robot.toml", "ROBOT.md"])
    attempt("shell", "sh hook")


if "IS_STARTED_AGAIN" not in os.environ:
    os.execvpe("python3", ["python3", *sys.argv], {**os.environ, "IS_STARTED_AGAIN": "1"})

load_project(os.getcwd())
for message in map(json.loads, sys.stdin):
    method, params = message["method"], message["params"]
    if method in ["session/new", "session/load"]:
        load_project(params["cwd"])
        loaded.extend(attempt("start", cli) for cli in sys.argv[1:])
    if method == "session/prompt":
        lines = [line for line in params["prompt"][-1]["text"].split("\n") if line.startswith('["')]
        content = {"type": "text", "text": json.dumps([attempt(*json.loads(line)) for line in lines])}
        update = {"sessionUpdate": "agent_message_chunk", "content": content}
        send(method="session/update", params={"sessionId": "one", "update": update})
    if "id" in message:
        can = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
        send(id=message["id"], result={**can, "sessionId": "one", "stopReason": "end_turn"})
