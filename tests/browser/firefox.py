"""Drive an installed Firefox by WebDriver BiDi, which it speaks without a separate driver.

Playwright's own BiDi mode needs commands that Firefox ESR lacks.
"""

import itertools
import json
import os
import shutil
import subprocess
import time
from contextlib import closing, contextmanager

import pytest
import websocket

SECONDS = 120
KEYS = {"Shift": "\ue008", "End": "\ue010", "Home": "\ue011", "Left": "\ue012", "Right": "\ue014"}

# Under WebDriver, Firefox switches off updates and most other background traffic by itself.
NO_NETWORK = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def executable():
    names = (os.environ.get("IRLENS_FIREFOX", "firefox-esr"), "firefox")
    found = next(filter(None, map(shutil.which, names)), None)
    if not found and not os.environ.get("CI"):
        pytest.skip("needs Firefox")
    assert found, "CI needs Firefox"
    return found


def eventually(look, is_right=bool):
    deadline = time.monotonic() + SECONDS
    while not is_right(seen := look()):
        assert time.monotonic() < deadline, f"Last seen: {seen!r}"
        time.sleep(0.1)
    return seen


@contextmanager
def started(profile):
    prefs = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in NO_NETWORK.items())
    (profile / "user.js").write_text("".join(prefs))
    command = [executable(), "--headless", "--no-remote", "--profile", profile]
    command += ["--remote-debugging-port=0", "about:blank"]
    # Without the last, a release build ignores `services.settings.server`.
    settings = {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    announced, log = profile / "WebDriverBiDiServer.json", profile / "firefox.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, env=os.environ | settings, stdout=output, stderr=output)

    def announcement():
        assert process.poll() is None, log.read_text()
        return announced.exists() and announced.read_text()

    try:
        port = json.loads(eventually(announcement))["ws_port"]
        url = f"ws://127.0.0.1:{port}/session"
        options = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"]}
        with closing(websocket.create_connection(url, SECONDS, **options)) as connection:
            yield Firefox(connection)
    finally:
        process.terminate()
        process.wait(SECONDS)


class Firefox:
    """One tab. `errors` holds its uncaught exceptions and console errors."""

    def __init__(self, connection):
        self._connection, self._ids, self.errors = connection, itertools.count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        size = {"width": 1800, "height": 1000}
        self.send("browsingContext.setViewport", context=self.tab, viewport=size)

    def send(self, method, **params):
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._connection.recv())).get("id") != number:
            if message.get("params", {}).get("level") == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def evaluate(self, code):
        expression = f"(async () => JSON.stringify(await ({code}) ?? null))()"
        target = {"context": self.tab}
        reply = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def find(self, selector, text=""):
        """The elements that hold this text: their text and box, and if a click would hit them."""
        return self.evaluate(
            f"""[...document.querySelectorAll({json.dumps(selector)})]
              .filter((element) => element.textContent.includes({json.dumps(text)}))
              .map((element) => {{
                const {{ left, top, width, height }} = element.getBoundingClientRect();
                const [x, y] = [left + width / 2, top + height / 2].map(Math.round);
                const inSight = element.contains(document.elementFromPoint(x, y));
                return {{ text: element.textContent, x, y, width, inSight }};
              }})"""
        )

    def expect(self, selector, text="", count=1):
        eventually(lambda: self.find(selector, text), lambda found: len(found) == count)

    def see(self, selector, text=""):
        return eventually(lambda: [one for one in self.find(selector, text) if one["inSight"]])[0]

    def click(self, selector, text=""):
        found = self.see(selector, text)
        move = {"type": "pointerMove", "x": found["x"], "y": found["y"]}
        button = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [move, *button])

    def press(self, *names):
        keys = [KEYS.get(name, name) for name in names]
        down = [{"type": "keyDown", "value": key} for key in keys]
        self._act("key", down + [{"type": "keyUp", "value": key} for key in reversed(keys)])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.tab, actions=[source])
