"""Doing one step to a page."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Locator, Page
from playwright.async_api import TimeoutError as PlaywrightTimeoutError

from syndscrapy.browser.process import first_line
from syndscrapy.errors import StepError
from syndscrapy.policy.waiting import WAITING_SHARE
from syndscrapy.settings.steps import ENDS, Step, split_selector

#: How long a step waits for its element to appear. The page has settled before, so it seldom has to.
PATIENCE, PATIENCE_IF_OPTIONAL = 10.0, 1.0

#: A new window would be refused, so what a click opens is shown in this one.
_IN_THIS_WINDOW = """element => {
  for (const opener of [element.closest('a[href]'), element.form]) opener?.setAttribute('target', '_self')
}"""
_SCROLL = """to => {
  const roomy = [...document.querySelectorAll('*')].filter(each =>
    each.scrollHeight > each.clientHeight && /auto|scroll/.test(getComputedStyle(each).overflowY));
  const page = document.scrollingElement, tallest = roomy.sort((a, b) => b.clientHeight - a.clientHeight)[0];
  const pane = page.scrollHeight > innerHeight ? page : tallest ?? page;
  pane.scrollTo({top: {top: 0, bottom: pane.scrollHeight}[to] ?? pane.scrollTop + to, behavior: 'instant'});
}"""
_OPTIONS = "element => [...element.options ?? []].map(option => [option.value, option.label.trim()])"


def _matches(page: Page, selector: str) -> Locator:
    """The kind is always named, so that a selector cannot choose one of Playwright's other engines."""
    kind, rest = split_selector(selector)
    return page.get_by_text(rest.strip("\"'")) if kind == "text" else page.locator(f"{kind}={rest}")


async def _element(page: Page, step: Step, seconds: float) -> Locator:
    """The first match that is visible. A `select` is often hidden behind a prettier one, and works all the same."""
    matches = _matches(page, str(step.target))
    element = (matches if step.action in ("select", "scroll") else matches.filter(visible=True)).first
    try:
        await element.wait_for(state="attached", timeout=seconds * 1000)
    except PlaywrightTimeoutError:
        if not await element.count():  # on a busy machine, the time may pass before the first look
            problem = "what it matches stayed hidden" if await matches.count() else "nothing matched"
            raise StepError(f"{problem} within {seconds:g} s") from None
    return element


async def _select(element: Locator, wanted: str, milliseconds: float) -> None:
    """By value, or else by label in any letter case. A script may still be filling the list."""
    options = await element.evaluate(_OPTIONS)
    exact = [index for index, option in enumerate(options) if wanted in option]
    alike = [index for index, (_, label) in enumerate(options) if label.casefold() == wanted.strip().casefold()]
    if found := exact or alike:
        await element.select_option(index=found[0], force=True, timeout=milliseconds)
        return
    with suppress(PlaywrightTimeoutError):
        await element.select_option(wanted, force=True, timeout=PATIENCE_IF_OPTIONAL * 1000)
        return
    raise StepError(f"it has no such option, only {', '.join(repr(label[:30]) for _, label in options[:10])}")


async def perform(page: Page, step: Step, timeout: float) -> None:
    """Raises `StepError`. Finding the element and acting on it may each take the waiting share of `timeout`."""
    longest = timeout * WAITING_SHARE
    try:
        if step.action == "press":
            await page.keyboard.press(str(step.target))
        elif step.action == "wait" and isinstance(step.target, int):
            await asyncio.sleep(step.target / 1000)
        elif step.action == "scroll" and (isinstance(step.target, int) or step.target in ENDS):
            await page.evaluate(_SCROLL, step.target)
        elif step.action == "wait":
            await _element(page, step, min(PATIENCE, longest) if step.optional else longest)
        else:
            patience = min(PATIENCE_IF_OPTIONAL if step.optional else PATIENCE, longest)
            await _act(await _element(page, step, patience), step, min(PATIENCE, longest) * 1000)
    except PlaywrightTimeoutError as error:
        is_covered = "intercepts pointer events" in str(error)
        problem = "another element covers it" if is_covered else "it stayed disabled or in motion"
        raise StepError(problem) from None  # Playwright's own message repeats what was typed
    except PlaywrightError as error:
        raise StepError(first_line(error).removeprefix("Error: ")) from None


async def _act(element: Locator, step: Step, milliseconds: float) -> None:
    if step.action == "click":
        await element.evaluate(_IN_THIS_WINDOW)
        await element.click(timeout=milliseconds, no_wait_after=True)
    elif step.action == "fill":
        await element.fill(step.text, timeout=milliseconds)
    elif step.action == "select":
        await _select(element, step.text, milliseconds)
    else:
        await element.evaluate("element => element.scrollIntoView({block: 'end', behavior: 'instant'})")
