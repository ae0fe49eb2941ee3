"""Takes docs/images/dashboard.png: five minutes of load on the shipped models, on a quiet machine.

After scripts/test-deploy has run once:
    PYTHONPATH=tests/e2e /usr/bin/python3 tests/deploy/screenshot.py
"""

import contextlib
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import ROOT, Server, records, repeating
from monitoring import Dashboard, prometheus_of

SIZES = ",".join(str(2**power) for power in range(10))


def photograph(prometheus: str) -> None:
    with contextlib.closing(Dashboard(prometheus, "--hide-scrollbars")) as page:
        screen = {"width": 1440, "deviceScaleFactor": 1.5, "mobile": False}
        resize = partial(page.browser.execute_cdp_cmd, "Emulation.setDeviceMetricsOverride")
        resize(screen | {"height": 600})
        page.browser.refresh()
        time.sleep(3)
        resize(
            screen | {"height": page.browser.execute_script("return document.body.offsetHeight")}
        )
        time.sleep(1)
        page.browser.save_screenshot(str(ROOT / "docs/images/dashboard.png"))


def main(folder: Path) -> None:
    server = Server(folder)
    try:
        server.connect()
        bench = partial(records, "bench", "--server", server.address)
        with prometheus_of(server, folder / "prometheus") as (url, _):
            for rate in [200, 400, 600]:
                for model in ["digits", "digits-mlp", "digits-accurate"]:
                    bench("--model", model, "--batch", SIZES, "--seconds", 1.5)
                bench("--batch", 32, "--rate", rate, "--seconds", 40)
            with repeating(partial(bench, "--batch", 32, "--rate", 600, "--seconds", 30), 1):
                time.sleep(10)
                photograph(url)
    finally:
        server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
