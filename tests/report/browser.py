"""A report in a headless browser, which is kept from updating itself or calling home."""

import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
SWITCHED_OFF = (
    "app.update.auto app.normandy.enabled browser.region.update.enabled browser.safebrowsing.downloads.enabled "
    "browser.safebrowsing.malware.enabled browser.safebrowsing.phishing.enabled browser.search.update "
    "datareporting.healthreport.uploadEnabled datareporting.policy.dataSubmissionEnabled dom.push.connection.enabled "
    "extensions.update.enabled extensions.getAddons.cache.enabled media.gmp-manager.updateEnabled "
    "network.captive-portal-service.enabled network.connectivity-service.enabled toolkit.telemetry.enabled"
)
PROGRAMS = {
    "chromium": (shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")),
    "firefox": (shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")),
}


def _chromium(program, driver):
    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def _firefox(program, driver):
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    for name in SWITCHED_OFF.split():
        options.set_preference(name, False)
    options.set_preference("services.settings.server", "data:,#remote-settings-dummy/v1")
    options.set_preference("network.dns.disabled", True)
    offline = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"}
    return webdriver.Firefox(options, webdriver.FirefoxService(driver, env=offline))


class Browser:
    """Only Chromium tells its console and its requests."""

    def __init__(self, name="chromium"):
        self.is_chromium = name == "chromium"
        self.driver = (_chromium if self.is_chromium else _firefox)(*PROGRAMS[name])

    def open(self, path, width=1400, place=""):
        self.driver.get("about:blank")
        if self.is_chromium:
            self.complaints(), self.requests()
            size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        else:
            self.driver.set_window_size(width, 900)
        self.driver.get(path.as_uri() + place)

    def complaints(self):
        """What the console has shown since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")] if self.is_chromium else []

    def requests(self):
        """The addresses that were asked for since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def evaluate(self, selector, expression):
        """A JavaScript expression of `node`, for each node that matches."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((node) => {expression})"
        return self.driver.execute_script(script, selector)

    def texts(self, selector):
        return self.evaluate(selector, "node.textContent")

    def click(self, selector):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", self.find(selector))
        self.find(selector).click()

    def click_mark(self, selector, **datum):
        """The first mark of a figure whose row has these values."""
        script = """const mark = [...document.querySelectorAll(arguments[0])].find(
            (node) => Object.entries(arguments[1]).every(([name, value]) => node.__data__.datum?.[name] === value));
            mark.dispatchEvent(new MouseEvent("click", { bubbles: true }))"""
        self.driver.execute_script(script, f"{selector} .role-mark > *", datum)

    def type(self, selector, text):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", self.find(selector))
        self.find(selector).send_keys(Keys.CONTROL, "a")
        self.find(selector).send_keys(text)

    def says(self, view, words):
        """Wait until a view's summary starts with these words, and the view is drawn."""
        self.wait(
            lambda: self.texts(f"#view-{view}[aria-busy=false] .summary")[:1] and self.summary(view).startswith(words)
        )

    def summary(self, view):
        return self.texts(f"#view-{view} .summary")[0]

    def wait(self, condition):
        WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def show(self, view):
        """Scroll to a view, and wait until it is drawn."""
        self.driver.execute_script("arguments[0].scrollIntoView()", self.find(f"#view-{view}"))
        self.wait(lambda: self.find(f"#view-{view}").get_attribute("aria-busy") == "false")

    def show_all(self):
        for view in self.evaluate(".view", "node.id.slice(5)"):
            self.show(view)
