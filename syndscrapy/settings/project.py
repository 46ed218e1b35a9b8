"""Scrapy project settings: `SCRAPY_SETTINGS_MODULE=syndscrapy.settings.project`."""

BOT_NAME = "syndscrapy"
SPIDER_MODULES = ["syndscrapy.spiders.site"]
ADDONS = {"syndscrapy.Addon": 100}
FEED_EXPORT_ENCODING = "utf-8"
LOG_LEVEL = "INFO"
