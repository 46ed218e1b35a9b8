"""Running a page's scripts: the renderer protocol, and Chromium behind it."""

from syndscrapy.browser.protocol import Frame, Rendered, Renderer, RenderJob, Trouble

__all__ = ["Frame", "RenderJob", "Rendered", "Renderer", "Trouble"]
