"""The `site` spider, which is also the base of site adapters."""

from syndscrapy.spiders.site import SiteSpider

__all__ = ["SiteSpider"]
