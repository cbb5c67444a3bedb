"""The pages' own requests, without a browser."""

import html
import re
import time


def uploaded(client, name, content):
    return client.post("/uploads", files={"file": (name, content)}).json()["key"]


def finished(client, job, **params):
    while (answer := client.get(f"/jobs/{job}", params=params).json())["state"] in ("waiting", "running"):
        time.sleep(0.02)
    return answer


def ran(client, study, **entries):
    """The run's key, if it worked, and the job's last answer."""
    started = client.post(f"/start/{study}", data=entries).json()
    answer = finished(client, started["job"]) if "job" in started else started
    return answer.get("run"), answer


def example(client, command):
    page = client.post("/example/" + command.replace(" ", "/"), follow_redirects=True)
    return finished(client, dict(entries_in(page.text))["job"])


def entries_in(page):
    """The hidden entries of a piece of page."""
    found = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]+)"', page)
    return [(name, html.unescape(value)) for name, value in found]
