"""A real Chromium, which notes what its pages ask for and what goes wrong in them."""

from playwright.sync_api import expect, sync_playwright

from tests.servers import program

MARKUP = "<img src=//x>"
PHONE_UPRIGHT = {"width": 390, "height": 740}
PHONE_SIDEWAYS = {"width": 740, "height": 340}
# The least size of a control that a thumb can hit.
THUMB_PIXELS = 44
_IS_DRAWN = """() => {
  const plan = document.getElementById("plan");
  return plan?.getContext("2d").getImageData(0, 0, plan.width, plan.height).data.some(Boolean);
}"""


class Browser:
    def __init__(self, stack):
        expect.set_options(timeout=60_000)
        playwright = stack.enter_context(sync_playwright())
        self._chromium = stack.enter_context(playwright.chromium.launch(executable_path=program("chromium")))
        self.requests, self.errors = [], []

    def open(self, url, **device):
        page = self._chromium.new_page(**device)
        page.set_default_timeout(60_000)
        page.add_init_script(
            "window.spoken = []; speechSynthesis.speak = (words) => spoken.push(words.text);"
        )
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("console", lambda line: "Security" in line.text and self.errors.append(line.text))
        page.goto(url)
        return page


def canvas_of(page):
    """Gives the map as it stands once the browser has drawn all that is due."""
    # A page's text comes before its scripts, and a blank map would differ from any other.
    page.wait_for_function(_IS_DRAWN)
    return page.evaluate(
        """async () => {
          for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
          return document.getElementById("plan").toDataURL();
        }"""
    )


def small_controls(page):
    return page.locator("button, select, .button").evaluate_all(
        """(controls, least) => controls
          .filter((control) => control.checkVisibility())
          .filter((control) => Math.min(control.offsetWidth, control.offsetHeight) < least)
          .map((control) => control.textContent)""",
        THUMB_PIXELS,
    )


def is_too_wide(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
