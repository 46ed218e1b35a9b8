"""Why a page was rendered, or was not."""

from syndscrapy.policy.rendering import SAMPLE_EVERY, UNPRESSED, url_pattern
from syndscrapy.records import Page
from syndscrapy.store.base import Store
from syndscrapy.store.notes import RENDERS


async def rendering_lines(store: Store, page: Page) -> list[str]:
    reasons = "; ".join(page.render.reasons)
    if page.engine == "browser":
        lines = [f"it was rendered in a browser: {reasons}"]
    elif page.render.needed:
        lines = [f"it may need a browser (--browser): {reasons}"]
    elif reasons.startswith(UNPRESSED):
        return [f"{reasons} (--expand)"]
    elif reasons:
        lines = [f"it was not rendered: {reasons}"]
    else:
        return []
    pattern = url_pattern(page.final_url)
    for signs, statistics in (await RENDERS.get(store, pattern) or {}).items():
        plan = f", so only one such page in {SAMPLE_EVERY} is rendered now" if statistics.is_futile else ""
        lines.append(
            f"{statistics.gains:,} of {statistics.renders:,} renders added something at {pattern} ({signs}){plan}"
        )
    return lines
